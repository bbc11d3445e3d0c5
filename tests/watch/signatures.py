"""Seeded programs whose functions have random signatures, and are each called once.

    program = generate(seed=1, language="c++")
    source = program.write(directory)       # build it with FLAGS[program.language]
    for call in program.calls: ...          # the right answers, as cprof writes them
    seen = gdb_calls(work, program, "prog") # what gdb says of the same calls

Each function's own name is `f` and a number, so the pattern `*f[0-9]*` finds them.
"""
import json
import random as randomness
from dataclasses import dataclass, field
from pathlib import Path

from watch import signature_types as types

FLAGS = {"c": ["-w", "-Wno-psabi"], "c++": ["-w", "-Wno-psabi", "-std=c++17"]}
MOST_ARGUMENTS = 16
FORMS = {"c": ["external"] * 4 + ["static"] * 4 + ["variadic", "old style", "ms_abi"],
         "c++": ["external"] * 3 + ["static"] * 3 + ["method", "constructor", "pack", "variadic"]}


@dataclass
class Call:
    name: str  # with no class and no template arguments
    # By name, in order. The text is "?" for a type that is not shown, and None for a real address.
    arguments: dict = field(default_factory=dict)
    result: str | None = None  # None if there is none
    line: int = 0  # of its first statement
    # Arguments that gdb cannot read at that line under their names, and a result that is not used.
    beyond_gdb: set = field(default_factory=set)


@dataclass
class Program:
    language: str
    text: str
    calls: list

    @property
    def file_name(self):
        return "signatures.c" if self.language == "c" else "signatures.cc"

    def write(self, directory):
        (path := Path(directory) / self.file_name).write_text(self.text)
        return path


class Function:
    """One function's source, that of its caller, and the right answers."""

    def __init__(self, random, language, name):
        self.random, self.is_cxx, self.call = random, language == "c++", Call(name)
        self.form = random.choice(FORMS[language])
        self.globals, self.parameters, self.values, self.first, self.uses = [], [], [], [], []
        if self.form in ("method", "constructor"):
            self.call.arguments["this"] = "0x7890" if self.form == "method" else None
        favoured = random.choice([types.INTEGERS, types.REALS, None, None])
        count = random.choice([1, 2, 3, 4, 6, 9, 13, 18]) + 2 * (self.form == "pack")
        for position in range(1, count + 1):
            is_favoured = favoured and random.random() < 0.6
            self.add_parameter(position, random.choice(favoured) if is_favoured else self.draw())
        self.result_type, self.returned = "void", ""
        if self.form != "constructor" and random.random() < 0.85:
            self.add_result()

    def draw(self):
        groups = [types.INTEGERS, types.REALS, types.OTHER_SCALARS] * 2
        groups += [types.AGGREGATES] * 2 + [types.WIDE] * (self.form != "ms_abi")
        if self.is_cxx:
            groups += [types.STRINGS, types.CXX_SCALARS, types.REFERENCES, types.CLASSES]
        return self.random.choice(self.random.choice(groups))

    def value_of(self, kind):
        """Some are constants, which optimisers pass on. The others come from volatile variables."""
        expression, text = kind.make(self.random)
        if kind.is_scalar and self.random.random() < 0.75:
            variable = f"{self.call.name}_{len(self.globals)}"
            self.globals.append(f"{kind.spelling} volatile {variable} = {expression};")
            expression = variable
        return expression, text

    def add_parameter(self, position, kind):
        name, (expression, text) = f"p{position}", self.value_of(kind)
        fate = self.random.choice(["used"] * 7 + ["unused", "addressed", "assigned"])
        if self.form == "pack" and position > 1:
            name, fate = f"arg{position}", "packed"
            self.call.beyond_gdb.add(name)
        elif fate == "unused" and kind in types.CLASSES:
            fate = "used"  # or clang may leave it out of the DWARF
        elif fate == "unused" and kind.is_shown and not kind.is_scalar:
            fate = "used"  # or the caller need not fill the object
        elif fate == "unused" and self.is_cxx and self.random.random() < 0.5:
            name, fate = f"arg{position}", "unnamed"
            self.call.beyond_gdb.add(name)
        elif fate == "assigned" and kind.is_scalar and kind.spelling != "tally":
            same = [other for spelling, other in self.parameters if spelling == kind.spelling]
            source = self.random.choice([kind.make(self.random)[0], *filter(None, same)])
            self.first.append(f"{name} = {source};")
            self.call.beyond_gdb.add(name)
        if fate == "addressed" and kind.is_scalar:
            self.uses.append(f"take((const void *)&{name});")
        elif fate not in ("unused", "unnamed", "packed"):
            self.uses.append(kind.use.format(name))
        self.parameters.append((kind.spelling, "" if fate == "unnamed" else name))
        self.values.append(expression)
        if len(self.call.arguments) < MOST_ARGUMENTS:
            self.call.arguments[name] = text

    def add_result(self):
        kind = self.draw()
        while kind in types.REFERENCES or kind.spelling == "tally":
            kind = self.draw()
        expression, self.call.result = self.value_of(kind)
        self.result_type, self.returned = kind.spelling, f"return {expression};"
        self.result_use = kind.use.format("result")
        if self.random.random() < 0.2:
            self.call.beyond_gdb.add("result")

    def head_and_call(self):
        name, result = self.call.name, self.result_type
        declared = [f"{spelling} {each}" for spelling, each in self.parameters]
        listed, values = ", ".join(declared), ", ".join(self.values)
        plain = f"{name}({values})"
        if self.form == "old style":
            names = ", ".join(each for _, each in self.parameters)
            values = ", ".join(f"({spelling}){value}"
                               for (spelling, _), value in zip(self.parameters, self.values))
            return f"APART {result} {name}({names}) {'; '.join(declared)};", f"{name}({values})"
        if self.form == "pack":
            packed = ", ".join(spelling for spelling, _ in self.parameters[1:])
            self.uses.append("(take((const void *)&rest), ...);")
            return (f"template <class... A> APART {result} {name}({declared[0]}, A... rest)",
                    f"{name}<{packed}>({values})")
        if self.form == "method":
            self.globals.append(f"struct Of_{name} {{ {result} {name}({listed}); }};")
            self.uses.append("address_sink = this;")
            return f"APART {result} Of_{name}::{name}({listed})", f"((Of_{name} *)0x7890)->{plain}"
        if self.form == "constructor":
            self.globals.append(f"struct {name} : virtual Base {{ APART {name}({listed}); }};")
            if self.random.random() < 0.5:  # as a base, it gets a hidden argument
                self.globals.append(f"struct Of_{name} : {name} {{ Of_{name}() : {plain} {{}} }};")
                return f"{name}::{name}({listed})", f"Of_{name} object"
            return f"{name}::{name}({listed})", f"{name} object{{{values}}}"
        if self.form == "variadic":
            return f"APART {result} {name}({listed}, ...)", f"{name}({values}, 1, 2.0)"
        start = {"static": "static ", "ms_abi": "__attribute__((ms_abi)) "}.get(self.form, "")
        return f"{start}APART {result} {name}({listed})", plain

    def write(self, lines):
        head, call = self.head_and_call()
        if self.random.random() < 0.5:  # so that the arguments outlive a call
            self.uses.insert(0, "pause_here();")
        lines += [*self.globals, head, "{", *self.first, "sink = 0;"]
        self.call.line = len(lines)
        if self.returned and "result" not in self.call.beyond_gdb:
            call = f"{self.result_type} result = {call}; {self.result_use}"
        lines += [*self.uses, self.returned, "}",
                  f"UNHOOKED void call_{self.call.name[1:]}(void) {{ {call}; }}"]


def generate(seed, language="c", count=60):
    """`language` is "c" or "c++". `count` is the number of functions."""
    random = randomness.Random(f"{seed} {language}")
    functions = [Function(random, language, f"f{number}") for number in range(count)]
    lines = (types.PRELUDE + (types.CXX_PRELUDE if language == "c++" else "")).splitlines()
    for function in functions:
        function.write(lines)
    lines += ["int main(void)", "{", *(f"call_{number}();" for number in range(count)), "}", ""]
    return Program(language, "\n".join(lines), [function.call for function in functions])


def gdb_calls(work, program, executable):
    """By each function's name, gdb's text for its arguments and "result", as cprof would write it.

    What gdb cannot tell is left out. In optimised code gdb is sometimes wrong, as for an __int128
    that a clone no longer receives: `program.calls` has the truth.
    """
    wanted = {call.name: {"line": f"{program.file_name}:{call.line}",
                          "names": sorted({*call.arguments, *["result"] * bool(call.result)}
                                          - call.beyond_gdb)}
              for call in program.calls}
    (work.path / "wanted.json").write_text(json.dumps(wanted))
    work.run("gdb", "-batch", "-nx", "-x", Path(__file__).with_name("gdb_values.py"), executable,
             CPROF_OUTPUT="gdb-trace.bin")
    return json.loads((work.path / "seen.json").read_text())
