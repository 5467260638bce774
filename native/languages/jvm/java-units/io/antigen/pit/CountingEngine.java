package io.antigen.pit;

import java.util.Collection;
import java.util.List;
import org.pitest.boot.HotSwapAgent;
import org.pitest.classinfo.ClassByteArraySource;
import org.pitest.classinfo.ClassName;
import org.pitest.mutationtest.EngineArguments;
import org.pitest.mutationtest.MutationEngineFactory;
import org.pitest.mutationtest.engine.Mutant;
import org.pitest.mutationtest.engine.Mutater;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.mutationtest.engine.MutationEngine;
import org.pitest.mutationtest.engine.MutationIdentifier;
import org.pitest.mutationtest.engine.gregor.config.GregorEngineFactory;

/** PIT's own engine, which also counts the mutants that are started. PIT reports them only when a class is done. */
public final class CountingEngine implements MutationEngineFactory {
    private static final String NAME = "antigen";

    /** For the service loader. */
    public CountingEngine() {}

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String description() {
        return "PIT's engine, with a count of progress";
    }

    @Override
    public MutationEngine createEngine(EngineArguments arguments) {
        MutationEngine engine = new GregorEngineFactory().createEngine(arguments);
        return new MutationEngine() {
            @Override
            public Mutater createMutator(ClassByteArraySource source) {
                return counting(engine.createMutator(source), source);
            }

            @Override
            public Collection<String> getMutatorNames() {
                return engine.getMutatorNames();
            }

            @Override
            public String getName() {
                return NAME;
            }
        };
    }

    /** PIT leaves a class's last mutant in place, since it expects its JVM to end then. */
    private static void restore(ClassName name, ClassByteArraySource source) {
        try {
            Class<?> type = Class.forName(
                    name.asJavaName(), false, Thread.currentThread().getContextClassLoader());
            if (HotSwapAgent.hotSwap(type, source.getBytes(name.asJavaName()).orElseThrow())) {
                return;
            }
        } catch (ClassNotFoundException neverMutated) {
            return;
        }
        // Every later mutant would seem to be killed. PIT goes on in a new JVM.
        Runtime.getRuntime().halt(1);
    }

    private static Mutater counting(Mutater mutater, ClassByteArraySource source) {
        return new Mutater() {
            private ClassName mutated;

            @Override
            public Mutant getMutation(MutationIdentifier id) {
                // PIT's main process makes some mutants too, only to look at them.
                if (System.getProperty("antigen.chosen") != null) {
                    Tally.add("started");
                    if (mutated != null && !mutated.equals(id.getClassName())) {
                        restore(mutated, source);
                    }
                    mutated = id.getClassName();
                }
                return mutater.getMutation(id);
            }

            @Override
            public List<MutationDetails> findMutations(ClassName type) {
                return mutater.findMutations(type);
            }
        };
    }
}
