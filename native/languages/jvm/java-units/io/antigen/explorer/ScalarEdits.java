package io.antigen.explorer;

import io.antigen.explorer.Edits.Edit;
import io.antigen.explorer.Samples.Role;
import io.antigen.explorer.Value.Form;
import io.antigen.explorer.Value.Slot;
import java.math.BigDecimal;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** What else a text, a number, a date, a flag or a constant could be. */
final class ScalarEdits {
    private static final int MAX_CONSTANTS = 20;
    private static final int MAX_LENGTH = 300;

    private final RealisticValues values;

    ScalarEdits(RealisticValues values) {
        this.values = values;
    }

    /** Each edit holds the value for the slot, and not a whole call. */
    List<Edit> of(Slot slot, List<Slot> all, Run run, boolean isThorough) {
        Value call = run.call;
        Value value = slot.value();
        Request.Input input = inputAt(slot, call);
        // Each with the words that follow the slot's name.
        Map<Object, String> others = new LinkedHashMap<>();
        boolean canBeNull = !value.isNull() && slot.kind().nulls() != Kind.Nulls.REFUSED && isOptional(slot);
        boolean isField =
                input != null || slot.parent() != call && slot.parent().form() == Form.CALL;
        if (value.isNull() && input != null) {
            others.put(input.sample().data(), "is given");
        } else if (canBeNull && isField && !(value.data() instanceof Enum<?> || value.data() instanceof Boolean)) {
            others.put(null, "is missing");
        }
        Object data = value.isNull() && input != null ? input.sample().data() : value.data();
        if (data != null) {
            addCompared(data, all, run, others);
            addUsual(data, slot, others);
            all.stream()
                    .filter(it -> it != slot && it.value().form() == Form.LITERAL)
                    .sorted(Comparator.comparing(it -> !lastWord(it).equals(lastWord(slot))))
                    .forEach(it -> addRelated(data, slot, it, call, isThorough, others));
        }
        if (canBeNull) {
            others.putIfAbsent(null, isField ? "is missing" : "is null");
        }
        if (data != null && isThorough && !Samples.isId(slot.name())) {
            addConstants(data, others);
        }
        List<Edit> edits = new ArrayList<>();
        others.forEach((other, words) -> {
            boolean isEmptyPath = input != null
                    && input.place() == Request.Place.PATH
                    && String.valueOf(other).isBlank();
            if (!Objects.equals(other, value.data()) && !isEmptyPath) {
                String condition =
                        other instanceof Class<?> ? "for " + words : "when " + nameOf(slot, call) + " " + words;
                condition = slot.parent().form() == Form.STUB && other instanceof Boolean answer
                        ? Conditions.ofAnswer(slot.name(), askedAbout(slot, run), answer)
                        : Words.of(condition);
                edits.add(new Edit(condition, Value.literal(other == null ? slot.kind() : value.kind(), other)));
            }
        });
        return edits;
    }

    /** The name of the value that the mock was asked about. Empty if the test has not given it. */
    private static String askedAbout(Slot answer, Run run) {
        return run.received.stream()
                .filter(it -> it.mock().stubOf(it.op()) == answer.parent()
                        && it.answer() < answer.parent().parts().size()
                        && answer.parent().parts().get(it.answer()) == answer.value())
                .flatMap(it -> it.arguments().stream())
                .flatMap(argument -> run.call.slots().stream()
                        .filter(it -> argument instanceof String
                                && argument.equals(it.value().data())))
                .map(it -> Words.of(it.name()))
                .findFirst()
                .orElse("");
    }

    private static Request.Input inputAt(Slot slot, Value call) {
        for (int place = 1;
                call.op() instanceof Request request && place < call.parts().size();
                place++) {
            if (call.parts().get(place) == slot.value()) {
                return request.inputs.get(place - 1);
            }
        }
        return null;
    }

    /** A saved entity always has its id. */
    private static boolean isOptional(Slot slot) {
        return !slot.name().equals("id")
                || slot.parent().form() != Form.CALL
                || !Stereotypes.isEntity(slot.parent().op().owner.raw());
    }

    private static String nameOf(Slot slot, Value call) {
        Value parent = slot.parent();
        String name = Words.of(slot.name().isEmpty() ? "argument" : slot.name());
        if (parent.form() == Form.STUB) {
            String noun = name.replaceFirst("^(get|find|load|read)( |$)", "");
            return noun.matches("|name|id")
                    ? Renderer.noun(parent.op().owner) + " " + (noun.isEmpty() ? "value" : noun)
                    : noun;
        }
        if (parent == call
                || parent.form() != Form.CALL
                || Stereotypes.isComponent(parent.op().owner.raw())) {
            return name;
        }
        String owner = RealisticValues.nounOf(parent.op().owner.raw());
        return name.startsWith(owner) || !Stereotypes.isEntity(parent.op().owner.raw()) ? name : owner + " " + name;
    }

    private void addUsual(Object data, Slot slot, Map<Object, String> others) {
        if (data instanceof Boolean) {
            List.of(true, false).forEach(flag -> others.putIfAbsent(flag, "is " + flag));
        } else if (data instanceof Enum<?> constant) {
            List.of(constant.getDeclaringClass().getEnumConstants()).forEach(it -> others.put(it, "is " + it.name()));
        } else if (data instanceof Class<?>) {
            values.classLiterals.forEach(type -> others.put(type, type.getSimpleName()));
        } else if (data instanceof Temporal) {
            addMoment(data, "2099", "is in the future", others);
            addMoment(data, "1900", "is long ago", others);
        } else if (data instanceof String || Samples.isId(slot.name())) {
            Object other = values.samples.of(data.getClass(), slot.name(), "", Role.OTHER, Marks.NONE);
            others.putIfAbsent(
                    other == null ? data : other,
                    Words.of(slot.name()).matches("sort.*|direction")
                            ? "is " + other
                            : slot.value().isNull() ? "is given" : "does not match");
            if (data instanceof String) {
                others.putIfAbsent("", "is empty");
                others.putIfAbsent(" ", "is blank");
            }
        }
        if (data instanceof Number) {
            addNumber(data, BigDecimal.ZERO, "is zero", others);
            addNumber(data, BigDecimal.ONE.negate(), "is negative", others);
            addNumber(data, BigDecimal.ONE, "is one", others);
        }
    }

    /** What the code has compared it with, such as the owner's name. */
    private static void addCompared(Object data, List<Slot> all, Run run, Map<Object, String> others) {
        for (List<Object> pair : run.mismatches) {
            Object other = pair.get(1 - Math.max(pair.indexOf(data), 0));
            Optional<String> twin = all.stream()
                    .filter(it -> other.equals(it.value().data()))
                    .map(it -> nameOf(it, run.call))
                    .findFirst();
            if (pair.contains(data)) {
                others.putIfAbsent(
                        other, twin.map(it -> "equals " + it).orElse("is " + Words.first(4, other.toString())));
            }
        }
    }

    /** The code may compare it with another value of the same call. */
    private static void addRelated(
            Object data, Slot slot, Slot twin, Value call, boolean isThorough, Map<Object, String> others) {
        Object other = twin.value().data();
        String name = nameOf(twin, call);
        if (Samples.isId(slot.name()) != Samples.isId(twin.name())) {
            return;
        }
        if (data instanceof Number && other instanceof Number && !Samples.isId(slot.name())) {
            BigDecimal number = new BigDecimal(other.toString());
            addNumber(data, number.add(BigDecimal.ONE), "exceeds " + name, others);
            addNumber(data, number, "equals " + name, others);
            addNumber(data, number.subtract(BigDecimal.ONE), "is below " + name, others);
        } else if (other != null
                && other.getClass() == data.getClass()
                && (data instanceof Temporal
                        || isThorough && slot.parent() == call
                        || lastWord(slot).equals(lastWord(twin)))) {
            boolean isSaved = other instanceof String
                    && call.has(it -> it.form() == Form.STUB && it.has(part -> part == twin.value()));
            others.putIfAbsent(other, isSaved ? "is already used" : "equals " + name);
        }
    }

    private static String lastWord(Slot slot) {
        return Words.of(slot.name()).replaceFirst(".* ", "");
    }

    private void addConstants(Object data, Map<Object, String> others) {
        List<BigDecimal> limits =
                values.scalars.numbers.stream().distinct().limit(MAX_CONSTANTS).toList();
        for (BigDecimal limit : limits) {
            String digits = limit.stripTrailingZeros()
                    .toPlainString()
                    .replace("-", "minus ")
                    .replace(".", " point ");
            if (data instanceof Number) {
                addNumber(data, limit.add(BigDecimal.ONE), "exceeds " + digits, others);
                addNumber(data, limit, "is " + digits, others);
                addNumber(data, limit.subtract(BigDecimal.ONE), "is below " + digits, others);
            }
            int length = limit.intValue();
            for (int extra = 1; data instanceof String && length > 1 && length <= MAX_LENGTH && extra >= -1; extra--) {
                others.putIfAbsent("a".repeat(length + extra), "has " + (length + extra) + " characters");
            }
        }
        if (data instanceof Number) {
            addNumber(data, new BigDecimal(data.toString()).multiply(BigDecimal.valueOf(2)), "is larger", others);
        }
        if (data instanceof String text) {
            values.scalars.words.stream()
                    .filter(it -> !it.matches(".*(\\[.+]|\\.[*+]).*"))
                    .limit(MAX_CONSTANTS)
                    .forEach(word -> {
                        String spoken = Words.of(word).isEmpty() ? "special character" : word;
                        others.putIfAbsent(word, "is " + spoken);
                        others.putIfAbsent(word + text, "starts with " + spoken);
                    });
            values.scalars.samples.stream().limit(3).forEach(it -> others.putIfAbsent(it, "has expected format"));
        }
    }

    private static void addNumber(Object like, BigDecimal wish, String words, Map<Object, String> others) {
        BigDecimal scaled =
                like instanceof BigDecimal money && money.scale() > wish.scale() ? wish.setScale(money.scale()) : wish;
        Object number = Literals.number(like.getClass(), scaled);
        others.putIfAbsent(number == null ? like : number, words);
    }

    private static void addMoment(Object like, String year, String words, Map<Object, String> others) {
        String text = like.toString().replaceFirst("^\\d{4}(?=-)", year);
        others.putIfAbsent(Literals.textual(like.getClass()).read().apply(text), words);
    }
}
