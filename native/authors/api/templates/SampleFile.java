package {{ package }};

import java.util.Base64;
import java.util.Locale;

/** The smallest valid file of each kind that the tests upload. */
enum SampleFile {
{% for file in sample_files %}
    {{ file.constant }}({{ file.media_type }}, {{ file.base64 }}),
{% endfor %}
    ;

    final String mediaType;
    final byte[] content;

    SampleFile(String mediaType, String base64) {
        this.mediaType = mediaType;
        this.content = Base64.getDecoder().decode(base64);
    }

    String fileName() {
        return "sample." + name().toLowerCase(Locale.ROOT);
    }
}
