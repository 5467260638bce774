import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs each test that it is given as a line, and answers with a line. */
public final class OneByOne {
    private OneByOne() {}

    public static void main(String[] args) throws IOException {
        PrintStream answers = System.out;
        System.setOut(System.err);
        Launcher launcher = LauncherFactory.create();
        var lines = new BufferedReader(new InputStreamReader(System.in));
        for (String test = lines.readLine(); test != null; test = lines.readLine()) {
            var listener = new SummaryGeneratingListener();
            var request = LauncherDiscoveryRequestBuilder.request().selectors(DiscoverySelectors.selectMethod(test));
            launcher.execute(request.build(), listener);
            var failures = listener.getSummary().getFailures();
            // A connection that breaks or times out ends in an exception that is no failed assertion.
            boolean isAssertion = !failures.isEmpty() && failures.get(0).getException() instanceof AssertionError;
            answers.println(failures.isEmpty() ? "passed" : isAssertion ? "failed" : "broke");
        }
    }
}
