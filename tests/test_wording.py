import pytest

from pseudoipd.wording import listed


@pytest.mark.parametrize(
    ("names", "options", "expected"),
    [
        ([], {}, ""),
        (["A", "A"], {}, "A"),
        (["A", "B", 3], {}, "A, B and 3"),
        (["Peru", "Spain"], {"last": "or"}, "Peru or Spain"),
        (["Yoga", "Diet and exercise", "Tai chi"], {}, "Yoga; Diet and exercise; and Tai chi"),
        (["Lee, 2020", "Kim"], {}, "Lee, 2020; and Kim"),
        ("ABCDE", {"most": 3}, "A, B and 3 more"),
    ],
)
def test_each_name_in_a_list_can_be_told_from_the_next(names, options, expected):
    assert listed(names, **options) == expected
