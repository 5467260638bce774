package io.antigen.pit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.pitest.classpath.CodeSource;
import org.pitest.coverage.CoverageDatabase;
import org.pitest.coverage.TestInfo;
import org.pitest.mutationtest.build.DefaultTestPrioritiser;
import org.pitest.mutationtest.build.TestPrioritiser;
import org.pitest.mutationtest.build.TestPrioritiserFactory;
import org.pitest.mutationtest.engine.MutationDetails;

/** Gives each mutant its tests in Antigen's order, and none to a mutant whose verdict Antigen has already. */
public final class TestOrder implements TestPrioritiserFactory {
    private static final String ID_START = "[engine:";

    /** For the service loader. */
    public TestOrder() {}

    @Override
    public String description() {
        return "Antigen's order of tests";
    }

    @Override
    public TestPrioritiser makeTestPrioritiser(Properties settings, CodeSource code, CoverageDatabase coverage) {
        TestPrioritiser covering = new DefaultTestPrioritiser(coverage);
        Set<String> settled = new HashSet<>(lines("settled.txt"));
        Map<String, Integer> ranks = new HashMap<>();
        lines("chosen.txt").forEach(id -> ranks.put(id, ranks.size()));
        Map<TestInfo, Integer> known = new HashMap<>();
        return mutant -> {
            List<TestInfo> tests = new ArrayList<>(
                    settled.contains(keyOf(mutant)) || settled.contains(lineOf(mutant))
                            ? List.of()
                            : covering.assignTests(mutant));
            tests.sort(Comparator.comparing((TestInfo test) -> !isNamedFor(test, mutant))
                    .thenComparing(test -> known.computeIfAbsent(test, key -> rankOf(key, ranks))));
            if (!tests.isEmpty()) {
                Tally.add("planned");
            }
            return tests;
        };
    }

    private static String keyOf(MutationDetails mutant) {
        return String.join(
                " ",
                mutant.getClassName().asJavaName(),
                mutant.getMethod(),
                mutant.getId().getLocation().getMethodDesc(),
                Integer.toString(mutant.getFirstIndex()),
                mutant.getMutator());
    }

    private static String lineOf(MutationDetails mutant) {
        return mutant.getClassName().asJavaName() + ":" + mutant.getLineNumber();
    }

    /** A class's own tests are the likeliest to kill its mutants, and should get the credit. */
    private static boolean isNamedFor(TestInfo test, MutationDetails mutant) {
        String unit = mutant.getClassName().asJavaName().replaceFirst("\\$.*", "");
        return test.getName().startsWith(unit + "Test") || test.getName().startsWith(unit + "UnitTest");
    }

    /** PIT may name one invocation of a test. */
    private static int rankOf(TestInfo test, Map<String, Integer> ranks) {
        String id = test.getName().substring(Math.max(test.getName().indexOf(ID_START), 0));
        while (!ranks.containsKey(id) && id.contains("]/[")) {
            id = id.substring(0, id.lastIndexOf("]/[") + 1);
        }
        return ranks.getOrDefault(id, ranks.size());
    }

    private static List<String> lines(String name) {
        try {
            return Files.readAllLines(Path.of(System.getProperty("antigen.pit"), name));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
