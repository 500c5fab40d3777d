from dataclasses import replace

from tests.support.talk import ANA, talk
from timmy_contrib.agent import upgrading


def test_a_search_result_stored_as_text_echoes_the_lines_that_it_quotes():
    rows = ("Ana: I live at 9 Quillon Lane.", "Bo: My lane is muddy.")
    said = [replace(line, id=line.number) for line in talk(*rows, f"TOOL: 2025-01-01 {rows[0]}")]
    said[-1] = replace(said[-1], tool="search_memory")
    links = [(result.id, each.line, each.speaker) for result, each in upgrading.repeats([said])]
    assert links == [(3, 1, ANA)]
