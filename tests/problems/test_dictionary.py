import pytest
from hypothesis import given
from hypothesis import strategies as st

from foamwright_service.casekit.dictionary import lookup, with_entry

TEXT = """\
/* a 1; */ a 2; // a 3;
#include "a 4; }"
#includeFunc mag(U, p)
block
{
    "(k|epsilon)" { code #{ if (x) { y; } #}; }
    list ( one { b 1; }
           two { b 2; } );
    sum #eval{ 1 + $a };
    last $a;
}
tail "; }";
"""


@pytest.mark.parametrize(
    ("path", "value"),
    [("a", "2"), ("block/last", "$a"), ("tail", '"; }"'), ("block/a", None), ("a/b", None)],
)
def test_lookup_is_not_misled_by_comments_strings_or_code(path, value):
    assert lookup(TEXT, path) == value


@given(
    st.sampled_from(["a", "block/(k|epsilon)/code", "block/list", "block/sum", "+block/new/deep"]),
    st.lists(st.floats(allow_nan=False).map(str), min_size=1).map(" ".join),
)
def test_setting_an_entry_changes_it_alone_and_moves_no_line(path, value):
    changed = with_entry(TEXT, path, value)
    assert lookup(changed, path.lstrip("+")) == value
    assert lookup(changed, "block/last") == "$a"
    assert changed.splitlines()[11:] == TEXT.splitlines()[11:]


def test_misspelt_entry_is_refused_rather_than_added():
    with pytest.raises(ValueError, match=r"no entry Last\. Did you mean last"):
        with_entry(TEXT, "block/Last", "1")


def test_setting_a_value_keeps_an_earlier_block_of_its_name():
    block = "internalField { T 350; }\nwall $/internalField/T;\n"
    text = f"{block}internalField uniform $/internalField/T;"
    assert with_entry(text, "internalField", "uniform 400") == f"{block}internalField uniform 400;"
