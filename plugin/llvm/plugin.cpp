// Registration with opt, llc and clang: the only part that llvm-c cannot do.
#include "host.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace
{

// NOLINTBEGIN(bugprone-throwing-static-initialization): LLVM has no other way to add an option
cl::opt<std::string>
    options("heddle-options",
            cl::desc("Options for heddle, such as 'load=X.so;insert=x:after=dce'"));
// NOLINTEND(bugprone-throwing-static-initialization)

void runJob(hd_job job, Module &module, raw_ostream &out)
{
    struct Host {
        Module &module;
        raw_ostream &out;
    } host{module, out};

    job.host = &host;
    job.deliver = [](void *data, bool failed, const char *bytes, size_t size) {
        auto *to = static_cast<Host *>(data);
        if (failed)
            to->module.getContext().emitError(StringRef(bytes, size));
        else
            to->out.write(bytes, size).flush();
    };
    hd_run_job(&job, wrap(&module));
}

// heddle<TARGET> prints assembly, and heddle<TARGET>(PASS,...) heddle IR.
class HeddlePass : public PassInfoMixin<HeddlePass>
{
    std::string target, passes;

  public:
    HeddlePass(StringRef target, StringRef passes) : target(target), passes(passes)
    {
    }

    PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const
    {
        runJob({target.c_str(), passes.empty() ? nullptr : passes.c_str(), true}, module, outs());
        return PreservedAnalyses::all();
    }

    static bool isRequired()
    {
        return true;
    }
};

bool parsePipeline(StringRef name, ModulePassManager &manager,
                   ArrayRef<PassBuilder::PipelineElement> inner)
{
    if (name != "heddle" && !(name.starts_with("heddle<") && name.ends_with(">")))
        return false;

    std::string passes;
    for (const auto &element : inner) {
        if (!element.InnerPipeline.empty())
            return false;
        passes += (passes.empty() ? "" : ",") + element.Name.str();
    }
    manager.addPass(HeddlePass(name.drop_front(strlen("heddle")).trim("<>"), passes));
    return true;
}

// Without -mcpu, LLVM chooses "generic" or "generic-hsa".
bool namesChip(StringRef cpu)
{
    return !cpu.empty() && !cpu.starts_with("generic");
}

// The GPU and its wave size, from the host's command line or else from the functions.
std::string describeTarget(const Module &module, const TargetMachine &machine)
{
    StringRef chip = machine.getTargetCPU();
    bool wave64 = machine.getTargetFeatureString().contains("+wavefrontsize64");
    for (const Function &function : module) {
        const StringRef own = function.getFnAttribute("target-cpu").getValueAsString();
        const StringRef features = function.getFnAttribute("target-features").getValueAsString();
        if (!namesChip(chip))
            chip = own;
        wave64 |= features.contains("+wavefrontsize64");
    }
    return namesChip(chip) ? chip.str() + (wave64 ? ";wave64" : "") : "";
}

// Takes the place of LLVM's code generator for AMD GPUs, and leaves host code to LLVM.
bool generateCode(Module &module, TargetMachine &machine, CodeGenFileType type,
                  raw_pwrite_stream &out)
{
    const Triple &triple = machine.getTargetTriple();
    if (!triple.isAMDGCN())
        return false;

    const std::string target = describeTarget(module, machine);
    if (triple.getOS() == Triple::AMDPAL || triple.getOS() == Triple::Mesa3D)
        module.getContext().emitError("heddle writes code for amdhsa, not " + triple.getOSName());
    else if (target.empty())
        module.getContext().emitError("heddle needs a GPU: name one with -mcpu");
    else
        runJob({(target + ";" + options).c_str(), nullptr, type == CodeGenFileType::AssemblyFile},
               module, type == CodeGenFileType::Null ? nulls() : out);
    return true;
}

} // namespace

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    auto registerPass = [](PassBuilder &builder) {
        builder.registerPipelineParsingCallback(parsePipeline);
    };
    return {LLVM_PLUGIN_API_VERSION, "heddle", HEDDLE_VERSION, registerPass, generateCode};
}
