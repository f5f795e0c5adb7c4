#!/usr/bin/env python3
"""Writes random programs as cases: mixed widths, floats, divergent branches and loops, arrays."""

import argparse
import random

INTEGERS = {"u8": 8, "u16": 16, "u32": 32, "u64": 64}
FLOATS = {"float": ("f32", "f"), "double": ("f64", "")}
INPUTS = {"u64": "ABCST", "float": ["fa", "fb", "fc", "as_f32(s)"], "double": ["da", "db", "dc"]}
ARRAY_SIZE = 12


class Program:
    """Every operation is defined for every input, given that signed overflow wraps."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        kinds = [*INTEGERS, *FLOATS] * 2
        self.variables = {f"v{i}": kind for i, kind in enumerate(kinds)}
        self.loops = 0

    def variable(self, kind: str) -> str:
        return self.random.choice([name for name, k in self.variables.items() if k == kind])

    def constant(self, kind: str) -> str:
        if kind in FLOATS:
            return f"({kind}){self.random.choice([0.5, -1, 2, 4, 0.1, -1000.25, 3])}"
        width = self.random.choice([3, 6, INTEGERS[kind]])
        return f"({kind}){self.random.getrandbits(width) - self.random.choice([0, 8])}ULL"

    def condition(self, depth: int) -> str:
        kind = self.random.choice(list(self.variables.values()))
        cast = f"(i{INTEGERS[kind]})" if kind in INTEGERS and self.random.random() < 0.5 else ""
        relation = self.random.choice(["<", "<=", "==", "!=", ">", ">="])
        return f"{cast}{self.value(kind, depth)} {relation} {cast}{self.value(kind, depth)}"

    def integer_forms(self, kind: str) -> list[str]:
        width = INTEGERS[kind]
        return [
            *(f"{{x}} {operator} {{y}}" for operator in "+-*&|^"),
            "{x} * {y} + {z}",
            f"{{x}} << {{y}} % {width}",
            f"{{x}} >> {{y}} % {width}",
            f"(i{width}){{x}} >> {{y}} % {width}",
            f"{{x}} >> {self.random.randrange(width)} & {2 ** self.random.randrange(1, 17) - 1}",
            f"__builtin_rotateright{width}({{x}}, {{y}})",
            "__builtin_popcountg({x})",
            "__builtin_clzg({x}, 70)",
            "__builtin_elementwise_max({x}, {y})",
            "__builtin_elementwise_sub_sat({x}, {y})",
            "(u32){x} / ((u32){y} | 1)",
            "{x} % 13",
            f"array[{{x}} % {ARRAY_SIZE}]",
            "{integer}",
            "(i16){integer}",
            "f32({float})",
            "f64({double}) >> 20",
        ]

    def float_forms(self, kind: str) -> list[str]:
        suffix = FLOATS[kind][1]
        return [
            *(f"{{x}} {operator} {{y}}" for operator in "+-*/"),
            "-{x}",
            f"__builtin_fma{suffix}({{x}}, {{y}}, {{z}})",
            *(f"__builtin_{name}{suffix}({{x}})" for name in ["fabs", "floor", "rint", "sqrt"]),
            "{integer}",
            "(i32){integer}",
            "{float}",
            "{double}",
        ]

    def value(self, kind: str, depth: int) -> str:
        if depth == 0:
            return self.constant(kind) if self.random.random() < 0.2 else self.variable(kind)
        if self.random.random() < 0.1:
            choices = self.value(kind, depth - 1), self.value(kind, depth - 1)
            return f"(({kind})({self.condition(depth - 1)} ? {choices[0]} : {choices[1]}))"
        forms = self.float_forms(kind) if kind in FLOATS else self.integer_forms(kind)
        kinds = dict.fromkeys("xyz", kind) | {name: name for name in FLOATS}
        kinds["integer"] = self.random.choice(list(INTEGERS))
        form = self.random.choice(forms)
        parts = {key: self.value(k, depth - 1) for key, k in kinds.items() if f"{{{key}}}" in form}
        return f"(({kind})({form.format(**parts)}))"

    def statement(self, depth: int, in_loop: bool) -> str:
        roll = self.random.random()
        if depth and roll < 0.2:
            branches = self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)
            return f"if ({self.condition(1)}) {branches[0]} else {branches[1]}"
        if depth and roll < 0.3:
            self.loops += 1
            i, n = f"i{self.loops}", f"n{self.loops}"
            header = f"for (u32 {i} = 0, {n} = {self.value('u32', 1)} % 5; {i} < {n}; {i}++)"
            return f"{header} {self.block(depth - 1, True)}"
        if in_loop and roll < 0.4:
            return f"if ({self.condition(0)}) {self.random.choice(['break', 'continue'])};"
        if roll < 0.5:
            return f"array[{self.value('u32', 0)} % {ARRAY_SIZE}] = {self.value('u32', 2)};"
        name, kind = self.random.choice(list(self.variables.items()))
        return f"{name} {self.random.choice(['=', '+='])} {self.value(kind, 2)};"

    def block(self, depth: int, in_loop: bool, length: int = 3) -> str:
        return "{\n" + "\n".join(self.statement(depth, in_loop) for _ in range(length)) + "\n}"

    def source(self, name: str) -> str:
        lines = [f"u32 array[{ARRAY_SIZE}] = {{a, b, c}};", "u64 sum = 0;"]
        for variable, kind in self.variables.items():
            lines.append(f"{kind} {variable} = {self.random.choice(INPUTS.get(kind, 'ABCST'))};")
        lines.append(self.block(2, False, length=10))
        for variable, kind in self.variables.items():
            bits = f"{FLOATS[kind][0]}({variable})" if kind in FLOATS else variable
            lines.append(f"sum = sum * 0x9e3779b1 + {bits};")
        lines.append(f"sum + array[old % {ARRAY_SIZE}];")
        return f"CASE({name}, ({{\n" + "\n".join(lines) + "\n}))\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    print('#include "case.h"\n')
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        print(Program(seed).source(f"random_{seed}"))


if __name__ == "__main__":
    main()
