"""Small valid inputs for each parser, and the words that a fuzzer would be slow to guess."""

import re
import struct
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

FORMULAS = [
    "332.0636*q_j/r",
    "x < 2.5 ? 4*(x^-12 - x**-6) : 0",
    "!(x >= 1e-3 && y != .5 || x == inf) + select(x, pi, -nan)",
    "hypot(x, y, 2) * max(sin(x), atan2(y, x), 3) / sqrt(fma(x, x, width))",
    "pow(-x, 0.5) + ldexp(exp(-y^2), 3) - fmod(tgamma(x), erf(2.))",
]

# The tests' helpers cover the statements and the types. These add the rest.
SOURCES = [
    """#include <math.h>
#ifndef N
#define N(a, ...) a##1 + sizeof(#a) __VA_ARGS__
#elif __has_include(<x>) || defined(N) && 3 % 2 << 1
#undef N
#endif
#define ID(v) v
float f(float x1) { printf("%f\\n", x1); return ID(ID(x1)) * 'a'; } /* a */ // b
""",
    """float f(float3 a) {
  float4 b = (float4)(a, 1.0f); int2 n = make_int2(1, a.x);
  return dot(normalize(-a), cross(a, fabs(a) * 2)) + b.w + (n << 1).y + convert_int(a.z);
}""",
    """real f(real x, const real* p) {
  real s, c; int e;
  sincos(x, &s, &c); assert(x > 0);
  return frexp(__expf(s), &e) + clamp(c, 0, M_PI) * __ldg(p + 1) + min(e, 2u) + native_recip(x);
}""",
    """using T = unsigned long long; enum class E : int { a = 1, b };
template <class U, int N> struct S { U v[N]; };
__kernel void k(__global float* p) { p[get_global_id(0)] = 0; }
__attribute__((pure)) constexpr auto f(T n, float (&out)[2]) {
  for (auto& v : out) v = n-- % 3, v /= sizeof n;
  return (int)E::b;
}""",
]

TABLES = [
    "x,y,group\n1,2e-3,a\n-1.5,nan,b\n",
    '\ufeffA title\r\n"Mass (kg)";2nd;;x\'\r\n1,5;2,25;;"3"\r\n;;;\r\n0,5;1D3;;4 kg\r\n',
    "# comment\n# t   u\n1   2\n3   inf\n",
    'name\tv\n"a ""b""\nc"\t1.234\nTotal\t0.5\n',
]

PQR = """REMARK   1 two chains
ATOM      1  N   ALA A   1      -1.125   2.250   3.000 -0.3000 1.8240 N
ATOM      2  HA  ALA A   1A   -100.125-200.2501000.125  0.0823 0.0000 H
HETATM12345 CL    CL A1007      11.000  12.000  13.000 -1.0000 2.2000
ENDMDL
"""

PSF = """PSF

       1 !NTITLE
 REMARKS

       2 !NATOM
       1 A    1    LIG  C1   CT    -0.180000       12.0110           0
       2 A    1    LIG  H1   HA     0.090000        3.0240           0

       0 !NBOND: bonds
"""

PRMTOP = """%VERSION
%FLAG POINTERS
%FORMAT(10I8)
       2       1
%FLAG CHARGE
%COMMENT in Amber's unit
%FORMAT(1E16.8)
 -3.28001400E+00
  1.64000700E+00
%FLAG MASS
%FORMAT(5E16.8)
  1.20100000E+01  1.00800000E+00
%FLAG RADII
%FORMAT(5E8.2)
1.70E+000.00E+00
%FLAG SCREEN
%FORMAT(5F5.2)
 0.72 0.85
"""

PDB = """MODEL        1
ATOM      1  N   ALA A   1      -1.125   2.250   3.000  1.00  0.00
HETATM    2  O   HOH A   2    -100.125-200.25010000.12
ENDMDL
"""

INPCRD = f"title\n     3  0.1E+02\n{'   1.0000000' * 6}\n{'  -2.5000000' * 3}\n{'  90.0000000' * 6}"


def helper_functions() -> list[str]:
    """Each function that the tests call, with what stands before it."""
    text = "".join((ROOT / f"tests/frontend/{x}.cuh").read_text() for x in ("helpers", "classes"))
    pieces = re.findall(r".*?(?:\(double x, double y\)|void poly).*?\n}\n", text, re.DOTALL)
    return [f"#define TERMS 5\n{piece}" for piece in pieces]


def npy(version: int, descr: str, shape: str, is_fortran: bool, values: bytes) -> bytes:
    header = f"{{'descr': '{descr}', 'fortran_order': {is_fortran}, 'shape': ({shape}), }}\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + values


def dcd(order: str, marker: str, is_plain: bool) -> bytes:
    """Two frames of two atoms; unless plain, with a unit cell, a fourth axis and a fixed atom."""

    def record(layout: str, *values: object) -> bytes:
        body = struct.pack(order + layout, *values)
        length = struct.pack(order + marker, len(body))
        return length + body + length

    flag = int(not is_plain)
    control = [2, *[0] * 7, flag, 0, flag, flag, *[0] * 7, 24]
    header = record("4s20i", b"CORD", *control) + record("i80s", 1, b"title") + record("i", 2)
    if is_plain:
        return header + record("2f", 1, 2) * 6
    cell = record("6d", *range(6))
    return header + record("i", 2) + cell + record("2f", 1, 2) * 4 + cell + record("f", 3) * 4


def encoded(*texts: str) -> list[bytes]:
    return [text.encode() for text in texts]


SEEDS = {
    "source": encoded(*helper_functions(), *SOURCES),
    "formula": encoded(*FORMULAS),
    "csv": encoded(*TABLES),
    "npy": [
        npy(1, "<f8", "2,", False, struct.pack("<2d", 1, 2)),
        npy(2, ">i4", "2L, 3L", True, bytes(range(24))),
        npy(3, "<f2", "1, 3", False, struct.pack("<3e", 1e-7, -2, float("inf"))),
    ],
    "pqr": encoded(PQR, "ATOM 1 C X 1 0.5 0 0 1.00 1.50\nATOM 2 O X 2 1.5 0 0 0.25 1.25"),
    "psf": encoded(PSF),
    "prmtop": encoded(PRMTOP),
    "dcd": [dcd("<", "i", True), dcd(">", "i", False), dcd("<", "q", False)],
    "pdb": encoded(PDB),
    "inpcrd": encoded(INPCRD),
    "coor": [struct.pack(order + "i3d", 1, 1, 2, 3) for order in "<>"],
}

EXTREMES = "0 -1 65536 2147483647 4294967296 9223372036854775807 18446744073709551615 1e308 1e-320"
OPERATORS = "** <= >= == != && || ? :"
WORDS = {
    "source": f"{OPERATORS} << >> += <<= ++ -- -> :: ## ... [0] [] () {{}} (int) (float*) (void)"
    " if( else for(;;) while( do switch( case default: break; continue; return sizeof( struct"
    " typedef enum template<class operator+ namespace static const auto void bool char unsigned"
    " long float float2 int3 NULL class this [&] [=] <> <0> decltype( typename friend using std::array< #define #if #else #endif",
    "formula": OPERATORS,
    "csv": "Total nan inf 1,234 1.234",
    "npy": "True False f4 i8 u1 b1 |",
    "pqr": "ATOM HETATM MODEL END ****",
    "prmtop": "%FLAG %FORMAT( RADII SCREEN",
}


def dictionary(target: str) -> str:
    """In libFuzzer's form. The names of functions are those that the manual lists."""
    words = f"{EXTREMES} {WORDS.get(target, '')}".split()
    pages = {"formula": ["formulas"], "source": ["formulas", "source"]}.get(target, [])
    for page in pages:
        words += re.findall(r"`(\w+)`", (ROOT / f"docs/{page}.md").read_text())
    return "".join(f'"{word}"\n' for word in sorted(set(words)))
