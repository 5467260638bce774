package io.antigen.session;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.launcher.PostDiscoveryFilter;

/** Lets PIT see only the tests that Antigen has chosen. PIT's own filters still run the others once. */
public final class Chosen implements PostDiscoveryFilter {
    /** JUnit makes a new filter for each run of each test. */
    private static final Set<UniqueId> TESTS = new HashSet<>();

    private static final Set<UniqueId> HOLDERS = new HashSet<>();

    static {
        try {
            String file = System.getProperty("antigen.chosen");
            for (String line : file == null ? Set.<String>of() : Files.readAllLines(Path.of(file))) {
                UniqueId id = UniqueId.parse(line);
                TESTS.add(id);
                HOLDERS.add(id.removeLastSegment());
            }
        } catch (IOException unreadable) {
            throw new ExceptionInInitializerError(unreadable);
        }
    }

    /** For the service loader. */
    public Chosen() {}

    @Override
    public FilterResult apply(TestDescriptor test) {
        boolean isChosen = TESTS.isEmpty() || HOLDERS.contains(test.getUniqueId());
        for (UniqueId id = test.getUniqueId(); !isChosen && id.getSegments().size() > 1; id = id.removeLastSegment()) {
            isChosen = TESTS.contains(id);
        }
        return FilterResult.includedIf(isChosen);
    }
}
