package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.List;
import java.util.stream.Stream;

/** A doc comment's word that a method throws when a parameter has certain values. */
record Promise(String method, int arity, String parameter, String condition, String exception, String sentence) {
    private static final List<String> PACKAGES = List.of("", "java.lang.", "java.util.", "java.io.");

    /** The fields are parted by tabs. The condition is "null", "empty", or a comparison such as "< 0". */
    static Promise parse(String line) {
        String[] parts = line.split("\t", 6);
        return new Promise(parts[0], Integer.parseInt(parts[1]), parts[2], parts[3], parts[4], parts[5]);
    }

    boolean appliesTo(Value call) {
        Op op = call.op();
        int index = op.names.indexOf(parameter);
        if (!op.label().equals(method) || op.arity() != arity || index < 0) {
            return false;
        }
        Value argument = call.parts().get(index);
        if (condition.equals("null")) {
            return argument.isNull();
        }
        if (condition.equals("empty")) {
            return argument.form() == Form.GROUP ? argument.parts().isEmpty() : "".equals(argument.data());
        }
        if (argument.form() != Form.LITERAL || !(argument.data() instanceof Number number)) {
            return false;
        }
        String[] comparison = condition.split(" ");
        double difference = number.doubleValue() - Double.parseDouble(comparison[1]);
        return comparison[0].contains(difference < 0 ? "<" : difference > 0 ? ">" : difference == 0 ? "=" : "?");
    }

    /** Null if it is no type of the project or of the JDK. */
    Class<?> exceptionType(List<Class<?>> project) {
        Stream<Class<?>> own =
                project.stream().filter(it -> ("." + it.getName().replace('$', '.')).endsWith("." + exception));
        return Stream.concat(own, PACKAGES.stream().flatMap(this::inPackage))
                .filter(Throwable.class::isAssignableFrom)
                .findFirst()
                .orElse(null);
    }

    private Stream<Class<?>> inPackage(String prefix) {
        try {
            return Stream.of(Class.forName(prefix + exception, false, ClassLoader.getPlatformClassLoader()));
        } catch (ClassNotFoundException elsewhere) {
            return Stream.empty();
        }
    }
}
