"""Holds the ctypes declarations against the C headers, as a compiler sees them."""

import ctypes
import re
import subprocess

import pytest

from libflame import Kind, _c

FUNCTIONS = dict(_c.FUNCTIONS)
for optional in _c.OPTIONAL_FUNCTIONS.values():
    FUNCTIONS.update(optional)
STRUCTS = {
    name: value
    for name, value in vars(_c).items()
    if name.startswith("flame_") and issubclass(value, ctypes.Structure)
}
CONSTANTS = {
    **{f"FLAME_{name}": value for name, value in vars(_c).items() if name.isupper()},
    **{f"FLAME_KIND_{kind.name}": kind.value for kind in Kind},
    "FLAME_VERSION_MAJOR": _c.ABI_VERSION,
}
for own in ("FUNCTIONS", "OPTIONAL_FUNCTIONS", "ABI_VERSION"):
    del CONSTANTS[f"FLAME_{own}"]

# Spells a C type as shape() spells a ctypes one. Handles and void are both "void".
PROLOGUE = r"""
#include <libflame/arrow.h>
#include <libflame/flame.h>
#include <libflame/native.h>
#include <libflame/store.h>
#include <libflame/xml.h>
#include <iostream>
#include <string>
#include <type_traits>
using std::string, std::to_string;
template <class T> struct Shape {
    static string of() {
        if constexpr (std::is_same_v<T, char>) return "char";
        else if constexpr (std::is_floating_point_v<T>) return "real" + to_string(sizeof(T));
        else if constexpr (std::is_integral_v<T>)
            return (std::is_signed_v<T> ? "int" : "uint") + to_string(sizeof(T));
        else return "void";
    }
};
template <class T> string shape() { return Shape<std::remove_cv_t<T>>::of(); }
template <class T> struct Shape<T *> { static string of() { return shape<T>() + "*"; } };
template <class T, size_t N> struct Shape<T[N]> {
    static string of() { return shape<T>() + "[" + to_string(N) + "]"; }
};
template <class R, class... A> struct Shape<R (*)(A...)> {
    static string of() { return shape<R>() + "(" + (string() + ... + (shape<A>() + ",")) + ")"; }
};
#define NAMED(T) template <> struct Shape<T> { static string of() { return #T; } };
#define SAY(key, value) std::cout << key << '=' << (value) << '\n';
"""


def signature(result, *parameters):
    return f"{shape(result)}({''.join(shape(parameter) + ',' for parameter in parameters)})"


def shape(kind):
    plain = {None: "void", ctypes.c_void_p: "void*", ctypes.c_char_p: "char*"}
    if kind in plain:
        return plain[kind]
    if issubclass(kind, ctypes.Structure):
        return kind.__name__
    if issubclass(kind, ctypes.Array):
        return f"{shape(kind._type_)}[{kind._length_}]"
    if issubclass(kind, ctypes._Pointer):
        return shape(kind._type_) + "*"
    if issubclass(kind, ctypes._CFuncPtr):
        return signature(kind._restype_, *kind._argtypes_)
    if kind is ctypes.c_char:
        return "char"
    family = "real" if kind is ctypes.c_double else "int" if kind(-1).value < 0 else "uint"
    return f"{family}{ctypes.sizeof(kind)}"


def declared():
    """C++ expressions, each with the value that the Python side implies."""
    facts = {f"shape<decltype(&{name})>()": signature(*kinds) for name, kinds in FUNCTIONS.items()}
    for name, struct in STRUCTS.items():
        facts[f"sizeof({name})"] = ctypes.sizeof(struct)
        for field, kind in struct._fields_:
            facts[f"offsetof({name}, {field})"] = getattr(struct, field).offset
            facts[f"shape<decltype({name}::{field})>()"] = shape(kind)
    facts["shape<decltype(flame_source::data)>()"] = "void*"  # char* there keeps bytes alive
    return {key: str(value) for key, value in {**facts, **CONSTANTS}.items()}


@pytest.fixture(scope="module")
def headers(root):
    text = "".join(path.read_text() for path in (root / "include" / "libflame").glob("*.h"))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def test_every_function_struct_and_kind_is_declared(headers):
    assert set(re.findall(r"^FLAME_API [^(;]*?(\w+)\(", headers, re.MULTILINE)) == set(FUNCTIONS)
    assert re.findall(r"FLAME_KIND_(\w+) =", headers) == [kind.name for kind in Kind]
    bodies = dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", headers, re.DOTALL))
    assert set(bodies) == set(STRUCTS)
    for name, body in bodies.items():
        members = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.DOTALL)
        fields = re.findall(r"(\w+)(?:\[\d+\])?[,;]", members)
        assert fields == [field for field, _ in STRUCTS[name]._fields_]


def test_types_sizes_offsets_and_constants_agree_with_the_compiler(root, tmp_path):
    expected = declared()
    names = "".join(f"NAMED({name})\n" for name in STRUCTS)
    body = "".join(f'SAY("{expression}", {expression})\n' for expression in expected)
    (tmp_path / "facts.cpp").write_text(f"{PROLOGUE}{names}int main() {{\n{body}}}\n")
    compile_line = ["c++", "-std=c++17", "-I", root / "include", "facts.cpp", "-o", "facts"]
    subprocess.run(compile_line, cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "facts"], text=True)
    assert dict(line.split("=") for line in printed.splitlines()) == expected
