package {{ package }};

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** What one user sends with each request. */
final class Credentials {
    final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    final Map<String, String> query = new LinkedHashMap<>();
    Runnable renewal;

    /** Logs in again. Returns false if there is no login, or it no longer works. */
    boolean renew() {
        Runnable logIn = renewal;
        if (logIn == null) {
            return false;
        }
        renewal = null;
        headers.remove("Authorization");
        headers.remove("Cookie");
        try {
            logIn.run();
            return true;
        } catch (AssertionError refused) {
            return false;
        }
    }
}
