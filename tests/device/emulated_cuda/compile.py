"""compile.py COMPILER EMULATOR SOURCE ARCHITECTURE   builds CUDA source for the emulated device

It prints the path of a shared library, which stays beside SOURCE for the next time.
"""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SHIM = [HERE / "cuda.h", HERE / "ptx.h"]
REGISTERS = {"h": "B16", "r": "B32", "f": "B32", "l": "B64", "d": "B64"}
STRING = r'"(?:[^"\\]|\\.)*"'


def split(text, separator, start=0):
    """The parts between separators outside brackets and strings, and the place of their end: a
    semicolon, or the bracket that closes one before `start`."""
    parts, depth = [], 0
    for token in re.compile(rf"{STRING}|\w::\w|[][(){{}},:;]").finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        is_end = depth < 0 or (depth == 0 and token[0] == ";")
        if is_end or (depth == 0 and token[0] == separator):
            parts.append(text[start : token.start()].strip())
            start = token.end()
        if is_end:
            return parts, start
    return [*parts, text[start:].strip()], len(text)


def ptx_operand(text):
    if bits := re.fullmatch(r"0([fd])([0-9a-f]{8,16})", text, re.IGNORECASE):
        register, suffix = ("B32", "U") if bits[1] in "fF" else ("B64", "ULL")
        return f"ptx::read<ptx::{register}>(0x{bits[2]}{suffix})"
    return re.sub(r"^%(\d+)$|^%?([A-Za-z_]\w*)$", r"ptx_\1\2", text)


def ptx_statement(text):
    name, operands = re.fullmatch(r"(\S+)\s*(.*)", text, re.DOTALL).groups()
    if name == ".reg":
        bits, operands = re.fullmatch(r"\.[a-z](\d+)\s+(.*)", operands, re.DOTALL).groups()
    operands = ", ".join(ptx_operand(each.strip()) for each in operands.split(","))
    if name == ".reg":
        return f"ptx::B{bits} {operands};"
    return f"ptx::{re.sub(r'[.:]+', '_', name)}({operands});"


def translate_asm(text, start):
    sections, end = split(text, ":", start)
    template, outputs, inputs = [*sections, "", ""][:3]
    before, after = [], []
    for k, operand in enumerate(filter(None, split(outputs, ",")[0] + split(inputs, ",")[0])):
        mode, kind, value = re.fullmatch(r'"([=+]?)&?(\w)"\s*(\(.*\))', operand, re.DOTALL).groups()
        if kind == "n":
            before.append(f"constexpr auto ptx_{k} = {value};")
            continue
        register = f"ptx::{REGISTERS[kind]}"
        initial = "" if mode == "=" else f" = ptx::read<{register}>({value})"
        before.append(f"{'' if mode else 'const '}{register} ptx_{k}{initial};")
        if mode:
            after.append(f"ptx::write({value}, ptx_{k});")
    program = "".join(piece[1:-1] for piece in re.findall(STRING, template))
    statements = re.sub(r"\\[nt]|[][{}]", " ", program).split(";")
    calls = [ptx_statement(each.strip()) for each in statements if each.strip()]
    return f"[&] {{ {' '.join(before + calls + after)} }}()", end


def translate_shared(text, start, qualifiers):
    """Each variable becomes a reference to memory that the emulator gives the block."""
    declarators, end = split(text, ",", start)
    record = f"Shared{start}"
    code = f"struct {record} {{ {qualifiers} {', '.join(declarators)}; }};"
    memory = f"emulator::shared_memory({start}, sizeof({record}), alignof({record}))"
    for declarator in declarators:
        bare = re.sub(r"\[.*\]|__(attribute|align)__\s*\(.*\)\s*$", "", declarator, flags=re.DOTALL)
        name = re.findall(r"\w+", bare)[-1]
        code += f" auto& {name} = static_cast<{record}*>({memory})->{name};"
    return code, end


def translate(text):
    """From preprocessed CUDA to C++, line for line."""
    special = re.compile(
        r"\b(?:(?P<asm>(?:asm|__asm__)\s*(?:volatile|__volatile__)?\s*\()"
        r"|extern\s+__shared__\s+\S+\s+(?P<element>\w+)\s+(?P<dynamic>\w+)\[\]"
        r"|(?P<qualifiers>(?:(?:__align__|__attribute__)\(\S+\)\s+|volatile\s+)*)__shared__"
        r"|__global__\s+(?:void\s+)?(?:__launch_bounds__\((?P<bounds>.*?)\)\s*)?(?:void\s+)?"
        r"(?P<kernel>\w+)(?=\s*\())"
    )
    pieces, kernels, place = [], [], 0
    while found := special.search(text, place):
        if found["asm"]:
            code, end = translate_asm(text, found.end())
        elif name := found["dynamic"]:
            memory = f"static_cast<{found['element']}*>(emulator::dynamic_shared_memory())"
            code, end = f"auto* {name} = {memory}", found.end()
        elif name := found["kernel"]:
            code, end = f"void {name}", found.end()
            kernels.append(
                f'extern "C" emulator::Kernel emulated_{name} '
                f'= {{"{name}", [](void** arguments) {{ emulator::call({name}, arguments); }}, '
                f"{split(found['bounds'] or '1024', ',')[0][0]}}};\n"
            )
        else:
            code, end = translate_shared(text, found.end(), found["qualifiers"])
        newlines = "\n" * text.count("\n", found.start(), end)
        pieces += [text[place : found.start()], code.replace("\n", " "), newlines]
        place = end
    return "".join([*pieces, text[place:], *kernels])


def run(*command, source=None):
    done = subprocess.run(command, input=source, text=True, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(1)
    return done.stdout


def main():
    compiler, emulator, source, architecture = sys.argv[1:]
    source = Path(source)
    language = ["-std=c++17", "-x", "c++", "-w", f"-D__CUDA_ARCH__={architecture}0"]
    options = ["-gdwarf-4", "-g1", "-march=native", "-ffp-contract=off", "-fno-math-errno"]
    options += ["-fno-strict-aliasing", "-Wno-narrowing", "-fsanitize=alignment"]
    # More optimisation would move accesses to where the source has none.
    is_checked = os.environ.get("EMULATED_CUDA_CHECK", "0") != "0"
    options += ["-Og", "-fsanitize=thread,bounds"] if is_checked else ["-O1"]

    inputs = [source, Path(__file__), HERE / "runtime.hpp", *SHIM]
    key = hashlib.sha256(repr([compiler, language, options, *map(Path.read_text, inputs)]).encode())
    library = source.with_name(f"{key.hexdigest()[:16]}.so")
    if not library.exists():
        # Messages name this file.
        kept = source.replace(library.with_suffix(".cu"))
        text = translate(run(compiler, *language, "-undef", "-E", kept))
        shim = [f"-include{header}" for header in SHIM]
        # Without the default libraries, those of the sanitizers stay out too.
        linking = ["-shared", "-fPIC", "-nodefaultlibs", "-Wl,-Bsymbolic"]
        libraries = ["-x", "none", emulator, "-lm", "-lc", "-lgcc"]
        built = source.with_suffix(".so")
        run(
            compiler,
            *language,
            *options,
            *shim,
            *linking,
            "-",
            *libraries,
            "-o",
            built,
            source=text,
        )
        built.replace(library)
    print(library)


if __name__ == "__main__":
    main()
