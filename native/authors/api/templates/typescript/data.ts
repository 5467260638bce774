// Values for requests. The random ones keep each test's data apart from that of every other run.
{% if has_files and files %}

// The smallest valid file of each kind that the tests upload.
{% for file in files %}
export const SAMPLE_{{ file.constant }} = sampleFile({{ file.name }}, {{ file.media_type }}, {{ file.base64 }});
{% endfor %}

function sampleFile(name: string, type: string, base64: string): File {
  return new File([Buffer.from(base64, "base64")], name, { type });
}
{% endif %}

export function unique(prefix: string): string {
  return prefix + randomBytes(6).toString("hex");
}

export function uuid(): string {
  return randomUUID();
}
{% if uses("letters") %}

export function letters(length: number): string {
  return randomText("abcdefghijklmnopqrstuvwxyz", length);
}
{% endif %}
{% if uses("letters") or uses("randomText") %}

export function randomText(alphabet: string, length: number): string {
  return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
}
{% endif %}
{% if uses("unusedId") %}

/** A number that is too large to be the id of anything that is there. */
export function unusedId(): number {
  return randomInt({{ unused_ids[0] }}, {{ unused_ids[1] }});
}
{% endif %}
{% if uses("hoursFromNow") or uses("daysFromNow") %}

export function hoursFromNow(hours: number): string {
  return new Date(Date.now() + hours * 3_600_000).toISOString().replace(/\.\d+/, "");
}
{% endif %}
{% if uses("daysFromNow") %}

export function daysFromNow(days: number): string {
  return hoursFromNow(days * 24).slice(0, 10);
}
{% endif %}
