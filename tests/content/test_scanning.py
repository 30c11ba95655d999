from guardhook.content.scanning import as_bytes, first_span, narrow, occurs, pieces, replaced, spans


def test_matches_come_in_order_and_within_bounds():
    data = b"ab 12 cd 345"
    assert list(spans(r"\d+", data)) == [(3, 5), (9, 12)]
    assert list(spans(r"\d+", data, 4, 10)) == [(4, 5), (9, 10)]
    assert (first_span(r"\d+", data, 5), first_span(r"\d+", data, 99)) == ((9, 12), None)
    assert (pieces(r"\d+", data), replaced(r"\d+", b"#", data)) == ([b"12", b"345"], b"ab # cd #")
    assert occurs("cd", data) and not occurs("dc", data)


def test_any_text_has_bytes():
    assert (as_bytes("\u00e9\ud800"), narrow("\u00e9\ud800")) == (b"\xc3\xa9?", b"??")
