package io.antigen.pit;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import org.pitest.classpath.CodeSource;
import org.pitest.mutationtest.build.DefaultGrouper;
import org.pitest.mutationtest.build.MutationGrouper;
import org.pitest.mutationtest.build.MutationGrouperFactory;
import org.pitest.mutationtest.engine.MutationDetails;

/** PIT starts a JVM for each class. Where a framework takes seconds to load, several classes share one. */
public final class SharedJvms implements MutationGrouperFactory {
    /** For the service loader. */
    public SharedJvms() {}

    @Override
    public String description() {
        return "Antigen's groups of mutants";
    }

    @Override
    public MutationGrouper makeFactory(Properties settings, CodeSource code, int threads, int unitSize) {
        MutationGrouper byClass = new DefaultGrouper(unitSize);
        return (classes, mutants) -> {
            List<List<MutationDetails>> groups = new ArrayList<>(byClass.groupMutations(classes, mutants));
            // The longest come first, so that no JVM is left to work alone at the end.
            groups.sort(Comparator.comparing(SharedJvms::work).reversed());
            if (!Boolean.getBoolean("antigen.pit.shares")) {
                return groups;
            }
            List<List<MutationDetails>> shared = new ArrayList<>();
            for (List<MutationDetails> group : groups) {
                if (shared.size() < threads) {
                    shared.add(new ArrayList<>());
                }
                shared.stream()
                        .min(Comparator.comparing(SharedJvms::work).thenComparing(List::size))
                        .orElseThrow()
                        .addAll(group);
            }
            return shared;
        };
    }

    private static long work(List<MutationDetails> group) {
        return group.stream().filter(it -> !it.getTestsInOrder().isEmpty()).count();
    }
}
