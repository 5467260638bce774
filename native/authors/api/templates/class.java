package {{ package }};
{% for group in imports if group %}

{% for import in group %}
import {{ import }};
{% endfor %}
{% endfor %}

{% if role == "tests" %}
@Tag("api")
class {{ name }} extends ApiFixtures {
{% elif role == "fixtures" %}
/** The set-up that tests share. Each step makes data of its own. */
abstract class {{ name }} extends ApiClient {
{% elif role == "bodies" %}
/** Valid request bodies that several tests start from. */
final class {{ name }} {
    private {{ name }}() {}

{% elif role == "schemas" %}
/** What holds for each kind of object in every reply. Fields that are not named here are free to appear. */
final class {{ name }} {
    private {{ name }}() {}

{% endif %}
{% for method in methods %}
{% if not loop.first %}

{% endif %}
{% for annotation in method.annotations %}
    {{ annotation }}
{% endfor %}
    {{ method.signature }} {
{% for line in method.lines %}
{{ "        " ~ line if line else "" }}
{% endfor %}
    }
{% endfor %}
}
