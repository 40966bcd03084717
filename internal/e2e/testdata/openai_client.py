"""Uses Vigil's endpoint with OpenAI's own client. The arguments are its base URL and its key."""

import base64
import sys

import openai

url, key = sys.argv[1:]
# Strict validation holds every answer to the library's own types.
client = openai.OpenAI(base_url=url, api_key=key, _strict_response_validation=True)


def user(content):
    return {"role": "user", "content": content}


def ask(text, model="main", via=client):
    return via.chat.completions.create(model=model, messages=[user(text)])


def refused(kind, attempt):
    try:
        attempt()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")


assert [model.id for model in client.models.list()] == ["main", "vigil.plain"]
assert client.models.retrieve("main").owned_by == "vigil"
wrong = refused(openai.AuthenticationError, client.with_options(api_key="wrong").models.list)
assert wrong.code == "invalid_api_key", wrong
unknown = refused(openai.NotFoundError, lambda: ask("hi", model="gpt-4o"))
assert unknown.code == "model_not_found" and "main" in unknown.message, unknown

whole = ask("apples")
assert whole.choices[0].message.content == "echo apples", whole
assert whole.choices[0].finish_reason == "stop" and whole.usage.total_tokens > whole.usage.completion_tokens > 0

# The library's helper puts the chunks together. The client's tools are accepted, and never called.
with client.chat.completions.stream(
    model="main",
    messages=[user("apples"), whole.choices[0].message, user("pears")],
    stream_options={"include_usage": True},
    tools=[{"type": "function", "function": {"name": "light", "strict": True, "parameters": {"type": "object"}}}],
    tool_choice="auto",
) as stream:
    streamed = stream.get_final_completion()
assert streamed.choices[0].message.content == "echo pears" and streamed.usage.total_tokens > 0, streamed

picture = "data:image/gif;base64," + base64.b64encode(b"GIF89a\x01\x00\x01\x00\x00\x00\x00;").decode()
parts = [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {"url": picture}}]
seen = ask(parts)
assert "Photo saved" in seen.choices[0].message.content, seen

title = ask("Entitle this.\nUSER: figs\nASSISTANT: Figs.")
assert title.choices[0].message.content.startswith("echo Entitle"), title

failed = refused(openai.InternalServerError, lambda: ask("fail"))
assert failed.code == "run_failed", failed
broken = client.chat.completions.create(model="main", messages=[user("fail in a stream")], stream=True)
assert refused(openai.APIError, lambda: list(broken)).code == "run_failed"

# The model holds this answer back, so the library gives up and retries by itself.
impatient = client.with_options(timeout=0.5, max_retries=2)
refused(openai.APITimeoutError, lambda: ask("slow", via=impatient))
