"""Usage: ask_with_sdk.py PROTOCOL URL KEY. Asks through the provider's own library, and prints the reply's text."""

import sys

protocol, url, key = sys.argv[1:]
MODEL, PREFIX, BODY = "some-model", "The rules.", "The resource."

if protocol == "anthropic":
    import anthropic

    events = anthropic.Anthropic(base_url=url, api_key=key).messages.create(
        model=MODEL,
        max_tokens=16000,
        system=[{"type": "text", "text": PREFIX, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": BODY}],
        stream=True,
    )
    deltas = [event.delta for event in events if event.type == "content_block_delta"]
    print("".join(delta.text for delta in deltas if delta.type == "text_delta"))
elif protocol == "gemini":
    from google import genai

    client = genai.Client(api_key=key, http_options={"base_url": url})
    chunks = client.models.generate_content_stream(model=MODEL, contents=BODY, config={"system_instruction": PREFIX})
    print("".join(chunk.text or "" for chunk in chunks))
else:
    messages = [{"role": "system", "content": PREFIX}, {"role": "user", "content": BODY}]
    if protocol == "openai-zhipu":
        from zai import ZaiClient

        client = ZaiClient(base_url=url, api_key=key)
    else:
        import openai

        client = openai.OpenAI(base_url=url, api_key=key)
    options = {} if protocol == "openai-zhipu" else {"stream_options": {"include_usage": True}}
    chunks = client.chat.completions.create(model=MODEL, messages=messages, stream=True, **options)
    print("".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices))
