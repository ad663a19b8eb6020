"""Any text as LaTeX that needs no package, and how wide it prints."""

import functools
import unicodedata

_GREEK = (
    "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ϑ vartheta ι iota "
    "κ kappa λ lambda μ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi ϕ phi "
    "χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi "
    "Ω Omega"
)
_MATHS = (
    "± pm ∓ mp × times ÷ div · cdot ⋅ cdot ∗ ast ∘ circ ≤ le ≥ ge ≪ ll ≫ gg ≠ ne ≈ approx ∼ sim "
    "≃ simeq ≡ equiv ∝ propto ∞ infty √ surd ∂ partial ∇ nabla ∆ Delta ∑ Sigma ∏ Pi ∫ smallint "
    "∈ in ∉ notin ⊂ subset ∪ cup ∩ cap ∧ wedge ∨ vee ¬ neg ∅ emptyset ∥ parallel ‖ Vert ⊥ perp "
    "⟨ langle ⟩ rangle → to ← gets ↔ leftrightarrow ⇒ Rightarrow ↑ uparrow ↓ downarrow ℓ ell"
)
_WORDS = (
    "\\ textbackslash ~ textasciitilde ^ textasciicircum < textless > textgreater | textbar "
    "` textasciigrave † dag ‡ ddag § S • textbullet … dots ° textdegree ‰ textperthousand "
    "€ texteuro £ pounds ß ss æ ae Æ AE œ oe Œ OE ø o Ø O ł l Ł L ı i – textendash — textemdash "
    "‘ textquoteleft ’ textquoteright “ textquotedblleft ” textquotedblright"
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def _commands(pairs: str, form: str) -> dict[str, str]:
    words = pairs.split()
    return {char: form % name for char, name in zip(words[::2], words[1::2], strict=True)}


_KNOWN = {
    **{char: char for char in map(chr, range(32, 127))},
    **{char: rf"\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # each means something just after \\
    **dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ⁄∕‐", "oABEZHIKMNOPTX//-", strict=True)),
    **_commands(f"{_GREEK} {_MATHS}", r"$\%s$"),
    **_commands(_WORDS, r"\%s{}"),
    "–": "--",
    "−": "$-$",
    "′": "$'$",
}


def escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def width_em(text: str) -> float:
    """In Computer Modern, or a little more."""
    return sum(map(_width_em, text))


def _character(char: str) -> str:
    written = _written(char)
    if written is not None:
        return written
    code = f"U+{ord(char):04X}"
    # XeLaTeX and LuaLaTeX, which have \Uchar, take any character. It would stop pdfLaTeX.
    return rf"\ifdefined\Uchar {char}\else {code}\fi{{}}" if char.isprintable() else code


def _written(char: str) -> str | None:
    """None if LaTeX's own fonts cannot show it."""
    if char in _KNOWN:
        return _KNOWN[char]
    codes = unicodedata.decomposition(char).split()
    if not codes:
        return None
    script = _SCRIPTS.get(codes[0])
    text = ""
    for part in (chr(int(code, 16)) for code in codes if not code.startswith("<")):
        if part in _ACCENTS:
            text = rf"\{_ACCENTS[part]}{{{text}}}"
            continue
        written = _written(part)
        if written is None:
            return None
        text += written
    return f"{script}{{{text}}}" if script else text


@functools.cache
def _width_em(char: str) -> float:
    if _written(char) is None:
        return 5.0
    if not char.isascii():
        return 0.5 if char == "–" else 1.05 * len(unicodedata.normalize("NFKC", char))
    if char in "MWm%#&":
        return 1.05
    if char.isupper() or char in "w+=<>@":
        return 0.8
    if char.isdigit():
        return 0.5
    return 0.34 if char in " .,-:;fijl" else 0.56
