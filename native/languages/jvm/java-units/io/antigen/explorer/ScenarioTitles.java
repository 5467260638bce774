package io.antigen.explorer;

import io.antigen.explorer.RegressionCase.Interaction;
import io.antigen.explorer.Scenarios.Scenario;
import io.antigen.explorer.Titles.Title;
import io.antigen.explorer.Value.Form;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Names an application's test for its method, its outcome, and how it differs from the main path. */
final class ScenarioTitles {
    /** Such a condition is the whole cause of an exception. Any other only happens to break a rule. */
    private static final String PLAIN_CAUSE = ".* (is (missing|null|empty|not .*|true|false)|exists?|fails|exceeds .*)";

    private static final int MAX_WORDS_OF_RULE = 12;

    private final List<Op> targets;
    private final Map<Scenario, ScenarioCase> tests;
    private final View view;
    private final Set<Title> taken = new HashSet<>();

    ScenarioTitles(List<Op> targets, Map<Scenario, ScenarioCase> tests, View view) {
        this.targets = targets;
        this.tests = tests;
        this.view = view;
    }

    Title of(Scenario scenario) {
        ScenarioCase test = tests.get(scenario);
        Op op = test.call.op();
        String[] outcome = (outcome(scenario) + " ").split(" ", 2);
        Title byRule = new Title(Titles.subject(op), "report", "that " + brokenRule(scenario));
        if (!brokenRule(scenario).isEmpty() && taken.add(byRule)) {
            return byRule;
        }
        boolean isOverloaded = targets.stream().anyMatch(it -> it.name.equals(op.name) && !it.member.equals(op.member));
        List<String> parameters = IntStream.range(op.hasReceiver() ? 1 : 0, op.names.size())
                .mapToObj(it -> op.takes.get(it).is(Throwable.class) ? noun(op.takes.get(it)) : op.names.get(it))
                .toList();
        String overload = isOverloaded && !(op instanceof Request) && !parameters.isEmpty()
                ? " for " + String.join(" and ", parameters)
                : "";
        // The last condition is the one that decides. Those before it only lead there.
        List<String> conditions = Stream.concat(ofMainPath(scenario).stream(), scenario.conditions().stream())
                .toList();
        for (int count = 2, number = 1; ; count++) {
            number += count > conditions.size() + 2 ? 1 : 0;
            String said =
                    Conditions.joined(conditions.subList(Math.max(conditions.size() - count, 0), conditions.size()));
            String rest = outcome[1] + overload + " " + said + (number > 1 ? " case " + number : "");
            Title title = new Title(Titles.subject(op), outcome[0], Words.of(rest));
            if (taken.add(title)) {
                return title;
            }
        }
    }

    /** A value that was only tried breaks a rule by chance, and the exception says which. Empty for any other case. */
    private String brokenRule(Scenario scenario) {
        ScenarioCase test = tests.get(scenario);
        List<String> conditions = scenario.conditions();
        boolean isByChance =
                conditions.isEmpty() || !conditions.get(conditions.size() - 1).matches(PLAIN_CAUSE);
        String message = test.thrown == null || test.facts.isEmpty()
                ? ""
                : Words.of(String.valueOf(test.facts.get(0).expected().data()).replaceFirst("(?s)[.,:!](\\s.*)?$", ""));
        boolean isRule =
                message.matches(".+ (must|should|cannot|may) .+") && message.split(" ").length <= MAX_WORDS_OF_RULE;
        return isByChance && isRule ? message : "";
    }

    /** An outcome such as "true" or "redirects" means nothing without what brings it about. */
    private Optional<String> ofMainPath(Scenario scenario) {
        Op op = scenario.run().call.op();
        List<Scenario> own =
                tests.keySet().stream().filter(it -> it.run().call.op() == op).toList();
        String outcome = outcome(own.get(0));
        Object result = own.get(0).run().objects.get(own.get(0).run().call);
        boolean isBare = outcome.equals("redirect")
                || result instanceof Boolean
                || result instanceof Number
                || result instanceof Enum<?>
                || outcome.matches("return (empty|null)");
        if (!isBare || !own.get(0).conditions().isEmpty() || !outcome(scenario).equals(outcome)) {
            return Optional.empty();
        }
        return own.stream()
                .filter(it -> it.conditions().size() == 1
                        && it.run().thrown == null
                        && !outcome(it).equals(outcome))
                .flatMap(it -> Conditions.opposite(it.conditions().get(0)).stream())
                .filter(it -> scenario.conditions().stream()
                        .noneMatch(other -> Conditions.opposite(other).equals(Optional.of(it))))
                .findFirst()
                .or(() -> scenario.run().call.parts().stream()
                        .filter(it -> it.data() instanceof Class<?> && scenario == own.get(0))
                        .map(it -> "for " + ((Class<?>) it.data()).getSimpleName())
                        .findFirst());
    }

    private String outcome(Scenario scenario) {
        ScenarioCase test = tests.get(scenario);
        Run run = scenario.run();
        Exchange exchange = run.exchange();
        if (test.thrown != null) {
            return "throw " + test.thrown.getSimpleName();
        }
        if (exchange != null && !exchange.isSuccess()) {
            return exchange.status < 400 ? "reject " + refused(exchange, scenario) : "return " + exchange.statusName();
        }
        if (exchange == null && run.status() >= 400) {
            return "return "
                    + Reflect.call(run.objects.get(run.call), "getStatusCode")
                            .toString()
                            .replaceFirst("^\\d+ ", "");
        }
        if (run.objects.get(run.call) instanceof Boolean answer) {
            return "return " + answer;
        }
        String added = test.call.op().isVoid() || !test.verified().isEmpty() ? added(test) : null;
        if (added != null && !test.call.has(it -> it.form() == Form.THROW)) {
            return "add " + added;
        }
        Interaction effect = test.mainEffect()
                .filter(it -> !it.isCheck() || test.call.op().isVoid())
                .orElse(null);
        List<Fact> changes = test.changes;
        if (effect != null && !test.call.has(it -> it.form() == Form.THROW)) {
            if (effect.op().name.equalsIgnoreCase(test.call.op().name)
                    && changes.isEmpty()
                    && Stereotypes.isController(test.call.op().owner.raw())) {
                return "delegate to " + noun(effect.mock().kind());
            }
            // Saving is only the means where the method is named for another thing that it changes.
            Optional<String> named = changes.stream()
                    .map(ScenarioTitles::changed)
                    .filter(it -> effect.effect().startsWith("save ")
                            && !effect.effect().endsWith(it))
                    .filter(it -> Words.of(test.call.op().name).contains(it))
                    .findFirst();
            boolean isSaid =
                    Words.of(test.call.op().name).contains(effect.effect().replaceFirst("^\\w+ ", ""));
            return named.isPresent() && !isSaid ? "update " + named.get() : effect.effect();
        }
        if (exchange != null) {
            return answer(exchange, (Request) test.call.op());
        }
        if (test.call.parts().stream().anyMatch(it -> it.form() == Form.CALL && SpringValues.isErrors(it.kind()))) {
            return Scenarios.isSuccess(run) ? "find no error" : "report error";
        }
        if (changes.size() == 1
                && changes.get(0).path().matches("\\.(get|is)\\w+")
                && !test.call.op().isVoid()) {
            return "change " + changes.get(0).path().replaceFirst("\\.(get|is)", "");
        }
        if (changes.size() > 1) {
            return "update " + changed(changes.get(0));
        }
        for (Fact fact : test.facts) {
            if (fact.path().equals(".getStatusCode") && fact.expected().data() instanceof Enum<?> status) {
                return "return " + status.name();
            }
        }
        Fact first = test.facts.isEmpty() ? null : test.facts.get(0);
        boolean isItems = first != null
                && first.actual() == test.result
                && first.expected().has(it -> it.form() == Form.SAME);
        Fact own = test.facts.stream()
                .filter(it -> it.actual() == test.result)
                .findFirst()
                .orElse(null);
        if (test.returned != null || isItems || !test.call.op().isVoid() && first != null && own == null) {
            boolean isSorted = view.classes.sorts(test.call.op())
                    && isItems
                    && first.expected().parts().size() > 1;
            return "return " + noun(test.result.kind()) + (isSorted ? " in order" : "");
        }
        // A text that comes from a field or from a mock has that one's name.
        for (Value.Slot slot :
                own != null && own.expected().data() instanceof String ? test.call.slots() : List.<Value.Slot>of()) {
            if (own.expected().data().equals(slot.value().data())
                    && !slot.name().isEmpty()) {
                return "return "
                        + (slot.parent().form() == Form.STUB
                                ? Answers.nounOfAnswer(slot.parent().op())
                                : slot.name());
            }
        }
        return test.call.op().isVoid() && test.facts.size() > 1 ? "change " + changed(first) : Titles.outcome(test);
    }

    /** What one of the test's own objects has gained as a child. Null if none has. */
    private static String added(ScenarioCase test) {
        for (Fact fact : test.changes) {
            boolean isSize = fact.path().matches("\\.get\\w+\\.size")
                    && fact.expected().data() instanceof Integer size
                    && size > 0;
            boolean isItems = fact.path().matches("\\.get\\w+")
                    && fact.expected().form() == Form.GROUP
                    && !fact.expected().parts().isEmpty();
            if ((isSize || isItems) && !test.call.op().name.matches("(remove|delete|un|set|update|edit).*")) {
                return Words.singular(Words.of(fact.path().split("\\.")[1].substring(3))) + " to " + changed(fact);
            }
        }
        return null;
    }

    private static String changed(Fact fact) {
        return noun(fact.subject().kind());
    }

    private static String refused(Exchange exchange, Scenario scenario) {
        List<String> fields =
                exchange.fieldErrors.stream().map(it -> it.get(1)).distinct().toList();
        boolean isSaid = fields.stream()
                .anyMatch(it -> Words.of(scenario.conditions().toString()).contains(Words.of(it)));
        return fields.size() == 1 && !isSaid ? fields.get(0) : "form";
    }

    private static String answer(Exchange exchange, Request request) {
        if (exchange.isRedirect()) {
            return "redirect";
        }
        if (exchange.view != null) {
            String page = Words.of(exchange.view.replaceFirst("\\.\\w+$", "").replaceFirst(".*/(?=.)", ""));
            return "show " + (page.endsWith(" form") ? "form" : page);
        }
        Kind content = request.owner.resolve(request.handler().getGenericReturnType());
        content = content.raw().getSimpleName().equals("ResponseEntity") ? content.argument(0) : content;
        boolean hasNoun = !exchange.body.isEmpty() && (!Factories.isJdks(content.raw()) || content.is(Iterable.class));
        return "return "
                + (exchange.body.equals("[]") ? "empty list" : hasNoun ? noun(content) : exchange.statusName());
    }

    static String noun(Kind kind) {
        boolean isMany = kind.is(Iterable.class) && !kind.arguments().isEmpty();
        Kind item = isMany || kind.is(Optional.class) ? kind.argument(0) : kind;
        String noun = Words.of(item.raw().getSimpleName()).replaceFirst(" dto$", "");
        return isMany ? Words.plural(Words.singular(noun)) : noun;
    }
}
