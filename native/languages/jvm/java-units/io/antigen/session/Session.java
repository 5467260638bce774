package io.antigen.session;

import io.antigen.worker.Channel;
import io.antigen.worker.Discovery;
import io.antigen.worker.Suite;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** One run of a module's tests, in a JVM of its own as the build would give them. */
public final class Session {
    private Session() {}

    /** The argument is the file that describes the run. */
    public static void main(String[] arguments) throws IOException {
        PrintStream errors = System.err;
        try {
            Channel channel = Channel.connect(System.getenv("ANTIGEN_WORKER_CONTROL"));
            // What tests print may hold credentials.
            System.setOut(new PrintStream(OutputStream.nullOutputStream()));
            System.setErr(System.out);
            run(Suite.read(arguments[0]), channel);
            channel.send("done");
            Runtime.getRuntime().halt(0);
        } catch (Throwable fatal) {
            fatal.printStackTrace(errors);
            Runtime.getRuntime().halt(1);
        }
    }

    private static void run(Suite suite, Channel channel) throws IOException, ClassNotFoundException {
        Launcher launcher = LauncherFactory.create();
        TestListener listener = new TestListener(suite, channel);
        for (String id : suite.all("apart")) {
            launcher.execute(oneAtATime(Discovery.byIds(List.of(id))), listener);
        }
        if (suite.all("apart").isEmpty()) {
            var request = Discovery.matching(suite, suite.all("globs"), Session.class.getClassLoader());
            request.filters(
                    (PostDiscoveryFilter) test -> FilterResult.includedIf(!isLeftOut(test, suite.all("except"))));
            launcher.execute(oneAtATime(request), listener);
        }
        listener.dump();
    }

    /** Coverage can be told apart only if no two tests run at once. */
    private static LauncherDiscoveryRequest oneAtATime(LauncherDiscoveryRequestBuilder request) {
        return request.configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .build();
    }

    /** A framework that shows its tests only as they run loses a whole class to one of them. */
    private static boolean isLeftOut(TestDescriptor test, List<String> except) {
        if (test.getSource().orElse(null) instanceof MethodSource method) {
            return except.stream()
                    .anyMatch(name -> name.equals(method.getClassName() + "#" + method.getMethodName())
                            || name.endsWith("#") && (method.getClassName() + "$").startsWith(name.replace('#', '$')));
        }
        return test.getSource().orElse(null) instanceof ClassSource type
                && except.stream().anyMatch(name -> name.startsWith(type.getClassName() + "#"));
    }
}
