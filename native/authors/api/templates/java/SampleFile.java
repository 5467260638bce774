/** The smallest valid file of each kind that the tests upload. */
record SampleFile(String name, String mediaType, String base64) {
{% for file in files %}
    static final SampleFile SAMPLE_{{ file.constant }} = new SampleFile({{ file.name }}, {{ file.media_type }},
            {{ file.pieces | join("\n                    + ") }});
{% endfor %}

    byte[] content() {
        return Base64.getDecoder().decode(base64);
    }
}
