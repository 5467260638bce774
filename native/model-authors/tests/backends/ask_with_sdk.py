"""Usage: ask_with_sdk.py PROTOCOL URL KEY. Asks through the provider's own library, and prints the reply's text."""

import sys

protocol, url, key = sys.argv[1:]
MODEL, PREFIX, BODY = "some-model", "The rules.", "The resource."

if protocol == "anthropic":
    import anthropic

    reply = anthropic.Anthropic(base_url=url, api_key=key).messages.create(
        model=MODEL,
        max_tokens=16000,
        system=[{"type": "text", "text": PREFIX, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": BODY}],
    )
    print("".join(block.text for block in reply.content if block.type == "text"))
elif protocol == "gemini":
    from google import genai

    client = genai.Client(api_key=key, http_options={"base_url": url})
    print(client.models.generate_content(model=MODEL, contents=BODY, config={"system_instruction": PREFIX}).text)
else:
    messages = [{"role": "system", "content": PREFIX}, {"role": "user", "content": BODY}]
    if protocol == "openai-zhipu":
        from zai import ZaiClient

        client = ZaiClient(base_url=url, api_key=key)
    else:
        import openai

        client = openai.OpenAI(base_url=url, api_key=key)
    print(client.chat.completions.create(model=MODEL, messages=messages).choices[0].message.content)
