"""Random LLVM functions: chains of instructions and intrinsics on integers of any width, floats and vectors."""

import random
from collections.abc import Callable
from typing import NamedTuple

IN_BYTES, SLOT_BYTES = 256, 128  # of the input, and of the output for each result
STEPS = 60
WIDTHS = (1, 2, 3, 7, 8, 8, 13, 16, 16, 24, 31, 32, 32, 33, 47, 48, 63, 64, 64, 65, 96, 100, 128, 160)
FLOAT_BITS = {"half": 16, "float": 32, "double": 64}


class Type(NamedTuple):
    element: str
    lanes: int  # 0 for a scalar

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def bits(self) -> int:
        return FLOAT_BITS.get(self.element) or int(self.element[1:])

    @property
    def total(self) -> int:
        return self.bits * max(self.lanes, 1)

    def of(self, element: str) -> "Type":
        return Type(element, self.lanes)

    def in_whole_bytes(self) -> "Type":
        return self.of(f"i{(self.bits + 7) // 8 * 8}")

    def constant(self, text: object) -> str:
        return f"splat ({self.element} {text})" if self.lanes else str(text)


class Chain:
    """Instructions that never give poison.  Each result is stored, and may be an operand of a later one."""

    def __init__(self, seed: int, doubles: bool, denormals: bool) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.pool: dict[Type, list[str]] = {}
        self.stored: list[str] = []
        self.denormals = denormals
        self.widths = self.random.sample(WIDTHS, 3)
        self.floats = ["half", "float", "double"][:3 if doubles else 2]
        self.lanes = self.random.choice((2, 3, 4, 5))

    def emit(self, text: str) -> str:
        self.lines.append(f"  %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def call(self, name: str, result: object, t: Type, *args: str, tail: str = "") -> str:
        return self.emit(f"call {result} @llvm.{name}({', '.join(f'{t} {arg}' for arg in args)}{tail})")

    def integer_type(self) -> Type:
        return Type(f"i{self.random.choice(self.widths)}", self.random.choice((0, 0, 0, self.lanes)))

    def float_type(self) -> Type:
        return Type(self.random.choice(self.floats), self.random.choice((0, 0, 0, self.lanes)))

    def resize(self, x: str, source: Type, to: Type) -> str:
        op = "trunc" if to.bits < source.bits else self.random.choice(("zext", "sext"))
        return x if source == to else self.emit(f"{op} {source} {x} to {to}")

    def operand(self, t: Type) -> str:
        choice = self.random.random()
        if self.pool.get(t) and choice < 0.5:
            return self.random.choice(self.pool[t][-4:])
        if t.element in FLOAT_BITS:
            bits = t.of(f"i{t.bits}")
            if choice < 0.7:
                small = self.emit(f"sitofp {t.of('i8')} {self.operand(t.of('i8'))} to {t}")
                return self.emit(f"fmul {t} {small}, {t.constant(0.25)}")
            return self.tidy(self.emit(f"bitcast {bits} {self.operand(bits)} to {t}"), t)
        if choice < 0.65:
            top = 1 << t.bits - 1
            n = self.random.choice((0, 1, -1, -top, top - 1, self.random.randrange(-top, top), top >> t.bits // 2))
            return t.constant((n + top) % (2 * top) - top)
        loaded = t.in_whole_bytes()  # leaves dirt above an odd width
        address = self.emit(f"getelementptr i8, ptr %in, i32 {self.random.randrange(0, IN_BYTES - 128, 4)}")
        align = self.random.choice((1, 2, 4))
        return self.resize(self.emit(f"load {loaded}, ptr {address}, align {align}"), loaded, t)

    def tidy(self, x: str, t: Type) -> str:
        """One NaN for all; and where denormals may be flushed, nothing near them."""
        unwanted = self.call("is.fpclass", t.of("i1"), t, x, tail=", i32 3")
        x = self.emit(f"select {t.of('i1')} {unwanted}, {t} {t.constant('0x7FF8000000000000')}, {t} {x}")
        if self.denormals:
            return x
        least = t.constant(2.0 ** -14 * 1.5 if t.element == "half" else "0x3818000000000000")
        tiny = self.emit(f"fcmp olt {t} {self.call('fabs', t, t, x)}, {least}")
        return self.emit(f"select {t.of('i1')} {tiny}, {t} zeroinitializer, {t} {x}")

    def keep(self, x: str, t: Type, what: str) -> None:
        x = self.tidy(x, t) if t.element in FLOAT_BITS else x
        self.pool.setdefault(t, []).append(x)
        address = self.emit(f"getelementptr i8, ptr %out, i32 {SLOT_BYTES * len(self.stored)}")
        self.stored.append(f"{what} giving {t} {x}")
        if t.element not in FLOAT_BITS and t.bits % 8:
            whole = t.in_whole_bytes()
            x, t = self.resize(x, t, whole), whole
        self.lines.append(f"  store {t} {x}, ptr {address}, align {self.random.choice((1, 4, 16))}")

    def arithmetic(self) -> None:
        t = self.integer_type()
        op = self.random.choice("add sub mul and or xor shl lshr ashr udiv urem sdiv srem".split())
        x, y = self.operand(t), self.operand(t)
        if "sh" in op:
            y = self.count(t)
        elif op[1:] in ("div", "rem"):
            above = self.emit(f"add {t} {y}, {t.constant(1)}")
            bad = self.emit(f"icmp ule {t} {above}, {t.constant(1)}")  # 0 and -1
            y = self.emit(f"select {t.of('i1')} {bad}, {t} {t.constant(1)}, {t} {y}")
            op = op if t.bits > 1 else "xor"
        self.keep(self.emit(f"{op} {t} {x}, {y}"), t, op)

    def count(self, t: Type) -> str:
        if t.bits < 3 or self.random.random() < 0.5:
            return t.constant(self.random.randrange(t.bits))
        return self.emit(f"urem {t} {self.operand(t)}, {t.constant(t.bits)}")

    def without_wrapping(self) -> None:
        t = self.integer_type()
        if t.bits > 2:
            half = t.of(f"i{t.bits // 2}")
            extend, flag = self.random.choice((("zext", "nuw"), ("sext", "nsw")))
            x, y = (self.emit(f"{extend} {half} {self.operand(half)} to {t}") for _ in range(2))
            op = self.random.choice(("add", "mul"))
            self.keep(self.emit(f"{op} {flag} {t} {x}, {y}"), t, f"{op} {flag}")

    def integer_intrinsic(self) -> None:
        t = self.integer_type()
        x, y, z = self.operand(t), self.operand(t), self.operand(t)
        name = self.random.choice("""smin smax umin umax abs ctlz cttz ctpop bitreverse bswap fshl fshr uadd.sat
            usub.sat sadd.sat ssub.sat ushl.sat sshl.sat ucmp scmp uadd usub umul sadd ssub smul umul.fix""".split())
        if name in ("abs", "ctlz", "cttz"):
            result = self.call(name, t, t, x, tail=", i1 false")
        elif name in ("ctpop", "bitreverse", "bswap"):
            result = self.call("ctpop" if name == "bswap" and t.bits % 16 else name, t, t, x)
        elif name.endswith("cmp"):
            result, t = self.call(name, t.of("i5"), t, x, y), t.of("i5")
        elif name[1:] in ("add", "sub", "mul"):
            pair = f"{{{t}, {t.of('i1')}}}"
            both = self.call(f"{name}.with.overflow", pair, t, x, y)
            self.keep(self.emit(f"extractvalue {pair} {both}, 1"), t.of("i1"), name)
            result = self.emit(f"extractvalue {pair} {both}, 0")
        elif name == "umul.fix":
            result = self.call(name if t.bits <= 32 else "umin", t, t, x, y, tail=", i32 0" * (t.bits <= 32))
        else:
            args = (x, y, z) if name.startswith("fsh") else (x, self.count(t) if "shl" in name else y)
            result = self.call(name, t, t, *args)
        self.keep(result, t, name)

    def compare(self) -> None:
        t = self.random.choice((self.integer_type, self.float_type))()
        x, y = self.operand(t), self.operand(t)
        if t.element in FLOAT_BITS:
            op = "fcmp " + self.random.choice("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split())
        else:
            op = "icmp " + self.random.choice("eq ne ugt uge ult ule sgt sge slt sle".split())
        holds = self.emit(f"{op} {t} {x}, {y}")
        self.keep(holds, t.of("i1"), op)
        self.keep(self.emit(f"select {t.of('i1')} {holds}, {t} {self.operand(t)}, {t} {y}"), t, "select")

    def convert(self) -> None:
        whole = self.integer_type()
        real, other = whole.of(self.float_type().element), whole.of(self.integer_type().element)
        kind = self.random.choice(("resize", "resize", "sitofp", "uitofp", "fptosi.sat", "fptoui.sat", "fp"))
        if kind == "resize" or whole.bits > 128:
            self.keep(self.resize(self.operand(whole), whole, other), other, f"resize of {whole}")
        elif kind.endswith("tofp"):
            self.keep(self.emit(f"{kind} {whole} {self.operand(whole)} to {real}"), real, f"{kind} {whole}")
        elif kind != "fp":
            self.keep(self.call(kind, whole, real, self.operand(real)), whole, f"{kind} {real}")
        elif (to := real.of(self.random.choice(self.floats))) != real:
            op = "fpext" if to.bits > real.bits else "fptrunc"
            self.keep(self.emit(f"{op} {real} {self.operand(real)} to {to}"), to, op)

    def float_operation(self) -> None:
        t = self.float_type()
        x, y = self.operand(t), self.operand(t)
        name = self.random.choice("""fadd fsub fmul fdiv frem sqrt floor ceil trunc rint round fabs copysign minimum
            maximum minimumnum ldexp is.fpclass frexp fma""".split())
        if name in ("fadd", "fsub", "fmul", "fdiv", "frem"):
            result = self.emit(f"{name} {t} {x}, {y}")
        elif name == "is.fpclass":
            result, t = self.call(name, t.of("i1"), t, x, tail=f", i32 {self.random.randrange(1024)}"), t.of("i1")
        elif name == "ldexp":
            exponent = self.resize(self.operand(t.of("i9")), t.of("i9"), t.of("i32"))
            result = self.call(name, t, t, x, tail=f", {t.of('i32')} {exponent}")
        elif name == "frexp":
            pair = f"{{{t}, {t.of('i32')}}}"
            result = self.emit(f"extractvalue {pair} {self.call(name, pair, t, x)}, 0")
        elif name == "fma":  # the host rounds a half's twice
            result = self.call(name, t, t, x, y, self.operand(t)) if t.bits > 16 else x
        else:
            result = self.call(name, t, t, *((x, y) if "m" in name or name == "copysign" else (x,)))
        self.keep(result, t, name)

    def rearrange(self) -> None:
        t = Type(self.integer_type().element, self.lanes)
        element, x = Type(t.element, 0), self.operand(t)
        index = self.emit(f"urem i32 {self.operand(Type('i32', 0))}, {t.lanes}")
        kind = self.random.choice(("extract", "insert", "shuffle", "pack", "unpack", "reduce"))
        whole = Type(f"i{t.total}", 0)
        if kind == "extract":
            self.keep(self.emit(f"extractelement {t} {x}, i32 {index}"), element, kind)
        elif kind == "insert":
            self.keep(self.emit(f"insertelement {t} {x}, {element} {self.operand(element)}, i32 {index}"), t, kind)
        elif kind == "shuffle":
            mask = ", ".join(f"i32 {self.random.randrange(2 * t.lanes)}" for _ in range(t.lanes))
            self.keep(self.emit(f"shufflevector {t} {x}, {t} {self.operand(t)}, {t.of('i32')} <{mask}>"), t, kind)
        elif kind == "pack":
            self.keep(self.emit(f"bitcast {t} {x} to {whole}"), whole, kind)
        elif kind == "unpack":
            self.keep(self.emit(f"bitcast {whole} {self.operand(whole)} to {t}"), t, kind)
        else:
            op = self.random.choice("add mul and or xor smin smax umin umax".split())
            self.keep(self.call(f"vector.reduce.{op}", element, t, x), element, op)

    def switch(self) -> None:
        t, tag = Type(self.integer_type().element, 0), f"s{len(self.lines)}"
        x, arms = self.emit(f"and {t} {self.operand(t)}, {-1 if t.bits < 5 else 15}"), [self.operand(t) for _ in "abc"]
        values = self.random.sample(range(1 << min(t.bits, 4)), self.random.randint(0, 1 << min(t.bits, 4)))
        cases = " ".join(f"{t} {n}, label %{tag}.{self.random.choice('012')}" for n in values)
        self.lines.append(f"  switch {t} {x}, label %{tag}.0 [{cases}]")
        self.lines += [f"{tag}.{i}:\n  br label %{tag}" for i in range(3)] + [f"{tag}:"]
        self.keep(self.emit(f"phi {t} " + ", ".join(f"[{arm}, %{tag}.{i}]" for i, arm in enumerate(arms))), t, "switch")

    def text(self) -> str:
        kinds: list[Callable[[], None]] = [self.arithmetic, self.integer_intrinsic, self.convert] * 2
        kinds += [self.without_wrapping, self.compare, self.float_operation, self.rearrange, self.switch]
        while len(self.stored) < STEPS:
            self.random.choice(kinds)()
        return "define void @chain(ptr %in, ptr %out) {\n" + "\n".join(self.lines) + "\n  ret void\n}\n"
