"""Values for requests. The random ones keep each test's data apart."""
{% if has_files %}


class SampleFile(NamedTuple):
    name: str
    content: bytes
    media_type: str


# The smallest valid file of each kind that the tests upload.
{% for file in files %}
SAMPLE_{{ file.constant }} = SampleFile(
    {{ file.name }},
{% if file.base64 | length < 64 %}
    base64.b64decode({{ file.base64 }}),
{% else %}
    base64.b64decode(
{% for piece in file.pieces %}
        {{ piece }}
{% endfor %}
    ),
{% endif %}
    {{ file.media_type }},
)
{% endfor %}
{% endif %}


def unique(prefix: str) -> str:
    return prefix + secrets.token_hex(6)


def uuid() -> str:
    return str(uuid4())
{% if uses("letters") %}


def letters(length: int) -> str:
    return random_text("abcdefghijklmnopqrstuvwxyz", length)
{% endif %}
{% if uses("letters") or uses("randomText") %}


def random_text(alphabet: str, length: int) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))
{% endif %}
{% if uses("unusedId") %}


def unused_id() -> int:
    """A number that is too large to be the id of anything that is there."""
    return {{ unused_ids[0] }} + secrets.randbelow({{ unused_ids[1] - unused_ids[0] }})
{% endif %}
{% if uses("hoursFromNow") %}


def hours_from_now(hours: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + hours * 3600))
{% endif %}
{% if uses("daysFromNow") %}


def days_from_now(days: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() + days * 86400))
{% endif %}
