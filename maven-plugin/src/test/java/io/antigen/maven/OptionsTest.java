package io.antigen.maven;

import static org.assertj.core.api.Assertions.assertThat;

import io.antigen.launcher.BuildLog;
import io.antigen.launcher.Executable;
import io.antigen.launcher.Invocation;
import io.antigen.launcher.PrivateFolder;
import io.antigen.launcher.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest {
    @TempDir
    static Path dir;

    @ParameterizedTest
    @ValueSource(classes = {InitMojo.class, GenerateMojo.class, SimulateMojo.class, UnitMojo.class, DebtMojo.class})
    void theBinaryKnowsEachOptionAndTheManualEachParameter(Class<?> goal) throws Exception {
        String help = helpOf(goal.getAnnotation(Goal.class).name());
        String manual = Files.readString(Path.of("../docs/maven-plugin.md"));

        assertThat(Parameters.marked(Parameter.class, goal)).isNotEmpty().allSatisfy(field -> {
            assertThat(help).containsPattern(field.getAnnotation(Parameter.class).option() + "\\s");
            assertThat(manual).contains("`" + field.getName() + "`");
        });
    }

    private static String helpOf(String command) throws Exception {
        StringBuilder help = new StringBuilder();
        BuildLog log = new BuildLog(line -> help.append(line).append('\n'), Assertions::fail, Assertions::fail);
        Invocation invocation = new Invocation(command, dir, List.of("--help"), Map.of());
        try (Run run = Run.start(new Executable("Maven", null, dir), invocation, PrivateFolder.create(dir), log)) {
            Assertions.assertThatThrownBy(() -> run.awaitEnd(true)).hasMessageContaining("code 0 without a result");
        }
        return help.toString();
    }
}
