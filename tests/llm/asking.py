"""Requests that the tests of the client share."""

from timmy_contrib.agent.chat import WindowShrank

HELLO = [{"role": "system", "content": "You are Timmy."}, {"role": "user", "content": "Hello"}]
TAKE = {
    "type": "function",
    "function": {
        "name": "take",
        "description": "Pick up an item",
        "parameters": {"type": "object", "properties": {"item": {"type": "string"}}},
    },
}
CALL = {"id": "1", "type": "function", "function": {"name": "take", "arguments": '{"item": "saw"}'}}
MID_TASK = [
    *HELLO,
    {"role": "assistant", "content": None, "tool_calls": [CALL, {**CALL, "id": "2"}]},
    {"role": "tool", "tool_call_id": "1", "content": "You take the saw."},
    {"role": "tool", "tool_call_id": "2", "content": "You have it already."},
]
YES_OR_NO = {"grammar": 'root ::= "yes" | "no"', "odds": True}


def words(number):
    return [HELLO[0], {"role": "user", "content": "the" + " water" * (number - 1)}]


def ask(client, messages=HELLO, *, max_tokens=20, **options):
    return client.complete(messages, max_tokens=max_tokens, **options)


def fill_and_ask(client, *, max_tokens=20):
    """As the game does: fill what the window allows, and rebuild when it shrinks."""
    windows = []
    while True:
        windows.append(client.window)
        assert windows == sorted(set(windows), reverse=True), "the window did not shrink"
        try:
            return ask(client, words(windows[-1] * 2 // 3), max_tokens=max_tokens), windows
        except WindowShrank:
            continue


def in_turn(*replies):
    """Responds with each in turn, and then goes on with the last."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]
