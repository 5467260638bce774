package io.antigen.tools;

import io.antigen.worker.Channel;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.analysis.ILine;
import org.jacoco.core.analysis.ISourceFileCoverage;
import org.jacoco.core.data.ExecutionData;
import org.jacoco.core.data.ExecutionDataStore;
import org.jacoco.core.tools.ExecFileLoader;

/** Turns what JaCoCo's agent noted into lines and branches. */
final class Coverage {
    private Coverage() {}

    /** Arguments: a folder of JaCoCo's files, then the class files to measure. */
    static void analyze(List<String> arguments, Channel channel) throws IOException {
        ExecutionDataStore all = new ExecutionDataStore();
        Map<String, ExecutionDataStore> outside =
                Map.of("shared", new ExecutionDataStore(), "between", new ExecutionDataStore());
        for (File dump : new File(arguments.get(0)).listFiles()) {
            ExecFileLoader loader = new ExecFileLoader();
            loader.load(dump);
            for (ExecutionData data : loader.getExecutionDataStore().getContents()) {
                boolean[] probes = data.getProbes();
                String hit = IntStream.range(0, probes.length)
                        .filter(probe -> probes[probe])
                        .mapToObj(Integer::toString)
                        .collect(Collectors.joining(" "));
                channel.note("probes", dump.getName(), data.getName().replace('/', '.'), hit);
                ExecutionDataStore part = outside.get(dump.getName().split("-")[0]);
                if (part != null) {
                    part.put(new ExecutionData(data.getId(), data.getName(), probes.clone()));
                }
                all.put(data);
            }
        }
        List<String> classes = arguments.subList(1, arguments.size());
        // What runs between any two tests, as the fields of a test class do, is run again for each.
        outside.get("shared").subtract(outside.get("between"));
        if (outside.get("shared").getContents().stream().anyMatch(ExecutionData::hasHits)) {
            send("shared", coverageOf(outside.get("shared"), classes), channel);
        }
        CoverageBuilder coverage = coverageOf(all, classes);
        coverage.getNoMatchClasses()
                .forEach(type -> channel.note("differs", type.getName().replace('/', '.')));
        send("line", coverage, channel);
    }

    private static CoverageBuilder coverageOf(ExecutionDataStore data, List<String> classes) throws IOException {
        CoverageBuilder coverage = new CoverageBuilder();
        Analyzer analyzer = new Analyzer(data, coverage);
        for (String file : classes) {
            analyzer.analyzeAll(new File(file));
        }
        return coverage;
    }

    private static void send(String kind, CoverageBuilder coverage, Channel channel) {
        for (ISourceFileCoverage file : coverage.getSourceFiles()) {
            String name = (file.getPackageName().isEmpty() ? "" : file.getPackageName() + "/") + file.getName();
            for (int number = file.getFirstLine(); number > 0 && number <= file.getLastLine(); number++) {
                ILine line = file.getLine(number);
                if (line.getStatus() != ICounter.EMPTY) {
                    channel.note(
                            kind,
                            name,
                            Integer.toString(number),
                            Integer.toString(line.getInstructionCounter().getCoveredCount()),
                            Integer.toString(line.getBranchCounter().getCoveredCount()),
                            Integer.toString(line.getBranchCounter().getTotalCount()));
                }
            }
        }
    }
}
