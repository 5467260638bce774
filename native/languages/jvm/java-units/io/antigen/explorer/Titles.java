package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Names each test for what is called, what comes of it, and what sets it apart from the method's other tests. */
final class Titles {
    /** The verb is in its plain form. All but the subject are words. */
    record Title(String subject, String verb, String rest) {}

    private final List<RegressionCase> all;
    private final Set<Title> taken = new HashSet<>();

    Titles(List<RegressionCase> all) {
        this.all = all;
    }

    Title of(RegressionCase test) {
        String subject = subject(test.call.op());
        String[] outcome = (outcome(test) + " ").split(" ", 2);
        List<List<String>> others = all.stream()
                .filter(other -> other != test && subject(other.call.op()).equals(subject))
                .map(this::traitsWithOwner)
                .toList();
        List<String> traits = traitsWithOwner(test);
        traits.sort(Comparator.comparing(
                trait -> others.stream().filter(other -> other.contains(trait)).count()));
        boolean isTold = others.isEmpty() || test.thrown != null && !test.facts.isEmpty();
        List<String> endings = new ArrayList<>(isTold || traits.isEmpty() ? List.of("") : List.of());
        traits.stream().limit(1).forEach(trait -> endings.add(trait));
        Stream.concat(traits.stream().skip(1).limit(2), overloads(test, subject))
                .map(trait ->
                        traits.isEmpty() ? trait : traits.get(0) + " and " + trait.replaceFirst("^(when|for) ", ""))
                .forEach(endings::add);
        for (int number = 2; ; number++) {
            for (String ending : endings) {
                Title title = new Title(subject, outcome[0], Words.of(outcome[1] + ending));
                if (taken.add(title)) {
                    return title;
                }
            }
            String plainest = traits.isEmpty() ? "" : traits.get(0);
            endings.clear();
            endings.add(plainest + " case " + number);
        }
    }

    private List<String> traitsWithOwner(RegressionCase test) {
        List<String> traits = new ArrayList<>(traits(test));
        Op own = test.call.op();
        boolean isShared = all.stream()
                .map(it -> it.call.op())
                .anyMatch(op -> subject(op).equals(subject(own)) && op.owner.raw() != own.owner.raw());
        // Nobody wrote the class that holds a Kotlin file's functions.
        if (isShared && !own.owner.raw().getSimpleName().endsWith("Kt")) {
            traits.add(0, "for " + own.owner.raw().getSimpleName());
        }
        return traits;
    }

    /** The parameters that another overload lacks. */
    private Stream<String> overloads(RegressionCase test, String subject) {
        List<Op> kin = all.stream()
                .map(it -> it.call.op())
                .filter(op -> subject(op).equals(subject))
                .toList();
        return test.call.op().names.stream()
                .filter(name -> !name.isEmpty() && kin.stream().anyMatch(op -> !op.names.contains(name)))
                .map(name -> "when " + name + " is given");
    }

    static String subject(Op op) {
        return op.style == Op.Style.CONSTRUCTOR
                ? "new " + op.name
                : op.style == Op.Style.ASSIGNMENT ? Words.camel("set " + op.name) : op.name;
    }

    static String outcome(RegressionCase test) {
        Fact first = test.facts.isEmpty() ? null : test.facts.get(0);
        if (test.thrown != null) {
            String message = first == null
                    ? ""
                    : Words.first(5, ((String) first.expected().data()).replaceAll("\\[.*?]|'.*?'|\".*?\"|:.*", " "));
            return "throw "
                    + (message.matches("[a-z]+ .*")
                            ? message
                            : Words.of(test.thrown.getSimpleName().replace("Exception", "")));
        }
        if (first != null && first.actual() == test.result) {
            return test.call.op().name.equals("hashCode")
                    ? "match that of an equal object"
                    : "return " + told(first.expected(), noun(test.call.op()));
        }
        if (test.call.op().style == Op.Style.CONSTRUCTOR) {
            return "hold its values";
        }
        if (!test.verified().isEmpty()
                && test.call.op().isVoid()
                && (first == null || first.actual().has(it -> it.form() == Form.CAPTURED))) {
            return "call " + test.verified().get(0).op().name;
        }
        if (first != null
                && (test.call.op().isVoid() || test.returned != null)
                && first.actual().data() instanceof Op question) {
            String told = told(first.expected(), "");
            String noun = question.name.replaceFirst("^(get|is|has)(?=[A-Z])", "");
            return noun.equals("toString")
                    ? "write text"
                    : told.isEmpty() ? "change " + noun : "set " + noun + " to " + told;
        }
        if (test.call.op().isVoid() && first != null && first.actual().data() instanceof Value changed) {
            return test.call.slots().stream()
                    .filter(slot -> slot.value() == changed && !slot.name().isEmpty())
                    .map(slot -> "change " + slot.name())
                    .findFirst()
                    .orElse("change its argument");
        }
        if (test.call.op().isVoid()) {
            return test.untouched().isEmpty()
                    ? "complete"
                    : "make no call to " + test.untouched().get(0).kind().raw().getSimpleName();
        }
        return "return " + (test.returned != null ? "same " : "")
                + test.result.kind().raw().getSimpleName();
    }

    private static String noun(Op op) {
        if (op.name.matches("(get|is|has)[A-Z].*") || op.style == Op.Style.PROPERTY) {
            return op.name.replaceFirst("^(get|is|has)(?=[A-Z])", "");
        }
        return op.gives.raw() == String.class
                ? "text"
                : op.gives.is(Collection.class) || op.gives.raw().isArray() ? "items" : "value";
    }

    /** In a word or two, or else {@code otherwise}. */
    private static String told(Value value, String otherwise) {
        Object data = value.data();
        if (value.form() == Form.GROUP || data instanceof String) {
            return Literals.isBlank(value)
                    ? "empty"
                    : data instanceof String text && text.isBlank() ? "blank" : otherwise;
        }
        if (data instanceof Number number) {
            String digits = number.toString().replaceFirst("\\.0*$", "");
            return number.doubleValue() == 0
                    ? "zero"
                    : digits.matches("-?\\d{1,6}") ? digits.replace("-", "minus ") : otherwise;
        }
        if (value.form() == Form.CALL && value.op().name.isEmpty()) {
            return value.kind().raw().getSimpleName();
        }
        return value.isNull() || data instanceof Boolean
                ? String.valueOf(data)
                : data instanceof Enum<?> constant ? constant.name() : otherwise;
    }

    /** What can be said of its inputs, the most direct first. */
    private static List<String> traits(RegressionCase test) {
        List<String> traits = new ArrayList<>();
        List<Value.Slot> slots = new ArrayList<>(test.call.slots());
        slots.sort(Comparator.comparing(slot -> slot.parent() != test.call));
        for (Value.Slot slot : slots) {
            Value value = slot.value();
            String verb =
                    switch (slot.parent().form()) {
                        case STUB -> " returns ";
                        case GROUP -> " has an item that is ";
                        default -> " is ";
                    };
            String told = told(
                    value,
                    value.data() instanceof String text && !text.equals(Scalars.usual(String.class, slot.name()))
                            ? spoken(text)
                            : "");
            if (value.form() == Form.THROW) {
                traits.add("when " + slot.name() + " fails");
            } else if (value.form() == Form.PREPARED) {
                value.parts().stream()
                        .skip(1)
                        .filter(step -> !View.isInjected(step.op()))
                        .forEach(step -> traits.add("after " + subject(step.op())));
            } else if (!told.isEmpty()
                    && !(value.form() == Form.LITERAL
                            && value.data() instanceof Number
                            && value.data().equals(Scalars.usual(value.data().getClass(), slot.name())))) {
                traits.add(slot.name().isEmpty() ? "for " + told : "when " + slot.name() + verb + told);
            } else if (value.form() == Form.CALL && value.op().isFluent()) {
                traits.add("after " + value.op().name);
            } else if (value.form() == Form.CALL
                    && value.kind().raw() != slot.kind().raw()) {
                traits.add("for " + value.kind().raw().getSimpleName());
            }
        }
        return traits.stream().distinct().toList();
    }

    /** Marks that change how a text is read get their names. */
    private static String spoken(String text) {
        String[][] marks = {
            {"\n", "multiline"}, {"\"", "quoted"}, {"^", "caret"}, {"~", "tilde"}, {"*", "wildcard"}, {"-", "dashed"}
        };
        for (String[] mark : marks) {
            if (text.contains(mark[0])) {
                return mark[1];
            }
        }
        return text.matches("[A-Za-z][\\w ]{0,15}") ? text : text.matches("[\\d.]+") ? "numeric" : "";
    }
}
