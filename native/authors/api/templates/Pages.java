package {{ package }};

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/** The list at {@code path}. {@code next} gives the page that follows these pages and so many entries, or null. */
record Pages(String path, BiFunction<List<Reply>, Integer, Reply> next) {
    private static final int MAX_PAGES = 1000;

    /** The entries of all pages, until one with each of these ids has come or there are no more. */
    Json upTo(String idPath, Object... ids) {
        List<Reply> pages = new ArrayList<>();
        List<Object> entries = new ArrayList<>();
        Json all = new Json("the pages' entries: $", entries);
        List<?> last = List.of();
        while (pages.size() < MAX_PAGES) {
            Reply reply = next.apply(pages, entries.size());
            if (reply == null) {
                break;
            }
            pages.add(reply);
            assertThat(reply.at(path)).isArray();
            List<?> page = (List<?>) reply.at(path).value();
            if (page.isEmpty() || page.equals(last)) {
                break;
            }
            last = page;
            entries.addAll(page);
            List<Object> found = all.at("[]").at(idPath).nodes().stream().map(Json.Node::value).toList();
            if (Arrays.stream(ids).map(Json::unwrap).allMatch(found::contains)) {
                break;
            }
        }
        return all;
    }

    /** The cursor that a page gives, alone or in a URL. Null on the last page. */
    static Object cursor(Json given, String parameter) {
        Object value = given.nodes().get(0).value();
        String text = value == null || value == Json.MISSING ? "" : value.toString();
        if (text.isEmpty() || text.contains("rel=") && !text.contains("rel=\"next\"")) {
            return null;
        }
        return text.contains(parameter + "=") && text.contains("?") ? given.queryParameter(parameter) : text;
    }
}
