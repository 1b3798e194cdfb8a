from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnscore.core.values.times import day_first_in, read_time

SHANGHAI = ZoneInfo("Asia/Shanghai")
AFTERNOON = [
    *("2026-12-21 14:05", "2026-12-21T06:05:00Z", "2026-12-21T01:05:00.000-05:00", "2026/12/21 14:05:00"),
    *("2026.12.21 14:05", "2026年12月21日 14时05分", "2026/12/21 下午 02:05:00", "2026年12月21日 星期一 下午2:05"),
    *("21/12/2026 14:05", "21.12.26 14:05", "Dec 21, 2026, 2:05 PM", "21st December 2026 at 2:05 p.m."),
    *("Mon, 21 Dec 2026 06:05:00 GMT", "Mon Dec 21 2026 14:05:00 GMT+0800 (China Standard Time)"),
    *("2026-12-21 06:05:00 UTC", "2026-12-21 14:05:00 +0800", "Mon Dec 21 14:05:00 CST 2026", "21-Dec-26 14:05"),
    *("1797833100", "1797833100000", "1797833100000000000", "1797833100.0", "46377.586805556", "46377,586805556"),
    *("20261221140500", "20261221T140500", "20261221 14:05", " ２０２６－１２－２１ １４：０５ ", "2026-12-21 2:05 PM"),
    *("2026-12-21 07:05 Europe/Berlin", "2026-12-21T15:05:00+09:00[Asia/Tokyo]", "2026-12-21 11:35 UTC+5:30"),
    *("26年12月21日 14点05分", "Monday, December 21, 2026 1:05 AM EST", "2026-12-21T14:05:00.000+0800"),
]


def test_the_usual_spellings_give_one_moment():
    wanted = datetime(2026, 12, 21, 14, 5, tzinfo=SHANGHAI)
    assert {text: read_time(text, SHANGHAI) for text in AFTERNOON} == dict.fromkeys(AFTERNOON, wanted)


def test_a_year_comes_before_its_month_and_no_month_is_swapped():
    assert read_time("2026/03/04 10:00").month == 3
    assert read_time("13/04/2026", day_first=False) is None
    assert [read_time(text) for text in ("Dec 2026", "2026-12", "21 Dec 2026 14:05 XYZT")] == [None] * 3


@pytest.mark.parametrize("text", ["", "soon", "0", "14:05", "12.5", "2026-13-01", "9999-12-31", "1.8E+12", "12/21"])
def test_what_is_no_time(text):
    assert read_time(text) is None


def test_a_column_tells_its_own_order_where_it_can():
    assert day_first_in(["03/04/2026", "13/04/2026 10:00"]) is True
    assert day_first_in(["03/04/2026", "4/13/26"]) is False
    assert day_first_in(["03/04/2026", "04/04/2026"]) is None
    assert day_first_in(["04/04/2026", "2026-03-04", "2026/03/04 10:11:12"]) is True
    assert read_time("03/04/2026", day_first=False).month == 3


@settings(derandomize=True, max_examples=150)
@given(st.text("0123456789-/:. +TZe年月日时pm", max_size=30))
def test_no_text_raises(text):
    assert (moment := read_time(text)) is None or moment.tzinfo
