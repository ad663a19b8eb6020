"""Prints foam/repairs.json for an unrepaired conda prefix: python scripts/repairs.py PREFIX.

It needs binutils. The faulty kernels are local clones, which `nm` lists in each file that has one.
"""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The start of each kernel's signature, and its size in bytes as conda-forge compiled it.
FAULTY = {
    "transpose": ("T<Tensor<double> >(", 309),
    "vector_dot_symmetric": ("dot<Vector<double>, SymmTensor<double> >(", 488),
    "symmetric_dot_vector": ("dot<SymmTensor<double>, Vector<double> >(", 496),
    "cross": ("cross<Vector<double>, Vector<double> >(", 357),
    "constant_cross": ("cross<Vector<double>, double, (unsigned char)3, Vector<double> >(", 460),
}
CLONE = re.compile(r"^(\w+) (\w+) t void (.*) \[clone \.isra\.0\]$", re.MULTILINE)


def assembled():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).resolve().with_name("kernels.s")
        subprocess.run(["as", source, "-o", "all.o"], cwd=folder, check=True)
        for name in FAULTY:
            extract = ["objcopy", "-O", "binary", "-j", f".{name}", "all.o", name]
            subprocess.run(extract, cwd=folder, check=True)
        return {name: Path(folder, name).read_bytes() for name in FAULTY}


def places(file):
    """In these files, the address of a function is also its offset."""
    symbols = subprocess.check_output(["nm", "-SC", "--defined-only", file], text=True)
    for address, size, signature in CLONE.findall(symbols.replace("Foam::", "")):
        for name, (start, expected_size) in FAULTY.items():
            if signature.startswith(start):
                assert int(size, 16) == expected_size, f"{file} has another {name}"
                yield int(address, 16), name


def main(prefix):
    kernels = assembled()
    assert all(len(kernels[name]) <= size for name, (_, size) in FAULTY.items())
    package = json.loads(next(prefix.glob("conda-meta/openfoam-*.json")).read_text())
    files = {}
    for entry in package["paths_data"]["paths"]:
        file = prefix / entry["_path"]
        if file.is_symlink() or not entry["_path"].startswith(("bin/", "lib/")):
            continue
        content = bytearray(file.read_bytes())
        found = sorted(places(file)) if content.startswith(b"\x7fELF") else []
        if not found:
            continue
        assert hashlib.sha256(content).hexdigest() == entry["sha256"], f"{file} has been changed"
        for offset, name in found:
            content[offset : offset + len(kernels[name])] = kernels[name]
        files[entry["_path"]] = {
            "before": entry["sha256"],
            "after": hashlib.sha256(content).hexdigest(),
            "places": dict(found),
        }
    code = {name: kernel.hex() for name, kernel in kernels.items()}
    print(json.dumps({"kernels": code, "files": files}, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
