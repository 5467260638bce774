package io.antigen.explorer;

import io.antigen.explorer.Samples.Role;
import io.antigen.explorer.Value.Form;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.security.Principal;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** What an application's mocks answer. It is what the real repository or service could have answered. */
final class Answers {
    private final RealisticValues values;
    private final Fixtures fixtures;

    Answers(RealisticValues values) {
        this.values = values;
        this.fixtures = values.fixtures;
    }

    /** Null if none can be made. */
    Value first(Run.Received call) {
        Op op = call.op();
        Kind gives = kindOfAnswer(call);
        Object first = op.arity() == 1 ? call.arguments().get(0) : null;
        boolean isStored = fixtures.idOf(gives).isPresent() || op.name.startsWith("save");
        if (gives.raw().isInstance(first) && isStored && !Literals.canSpell(first)) {
            return Value.of(Form.ECHO, gives, idStep(call));
        }
        if (op.isFluent() && !values.view.classes.isOwn(gives.raw())) {
            return Fixtures.self(gives);
        }
        // No database holds what the code has just made up.
        if (call.hasRandomKey() && !gives.is(Iterable.class) && op.name.matches("(find|get|exists).*By.*")) {
            return gives.is(Optional.class)
                    ? Value.of(Form.GROUP, gives, null)
                    : Value.literal(gives, gives.boxed() == Boolean.class ? false : null);
        }
        Value written =
                (RegressionCase.isCommand(op) || op.name.matches(RealisticValues.CREATES)) && fixtures.isData(gives)
                        ? written(gives)
                        : null;
        if (written != null
                && call.arguments().stream().anyMatch(it -> it != null && fixtures.isData(Kind.of(it.getClass())))) {
            return written;
        }
        Kind kind = ValueGenerator.isGroup(gives.raw()) ? gives.with(Kind.Nulls.REFUSED) : gives;
        Role role = call.answer() == 0 ? Role.SAVED : Role.OTHER;
        return values.as(role, values.nounOf(op), Marks.NONE, () -> values.value(kind, nounOfAnswer(op), 1, true));
    }

    /** The arguments say what a generic method gives. A raw list holds what the tested method returns. */
    private Kind kindOfAnswer(Run.Received call) {
        Method method = (Method) call.op().member;
        Kind gives = call.op().gives;
        if (gives.is(Collection.class) && gives.arguments().isEmpty()) {
            return Kind.of(gives.raw(), values.tested.gives.argument(0));
        }
        Map<Type, Kind> bound = new HashMap<>();
        for (int place = 0; place < call.arguments().size(); place++) {
            Type declared = method.getGenericParameterTypes()[place];
            Object argument = call.arguments().get(place);
            if (argument instanceof Class<?> type && declared instanceof ParameterizedType generic) {
                bound.put(
                        generic.getActualTypeArguments()[0],
                        Kind.of(Kind.of(type).boxed()));
            } else if (argument != null && values.view.classes.isOwn(argument.getClass())) {
                bound.put(declared, Kind.of(argument.getClass()));
            }
        }
        bound.keySet().retainAll(List.of(method.getTypeParameters()));
        return gives.with(method.getGenericReturnType(), bound);
    }

    static String nounOfAnswer(Op op) {
        if (op.name.equals("getName") && op.owner.is(Principal.class)) {
            return "username";
        }
        if (op.name.matches("encode|hash.*")) {
            return "hash";
        }
        if (Words.of(op.name).matches("(.* )?(login|token|jwt)( .*)?") && op.gives.raw() == String.class) {
            return "token";
        }
        return RegressionCase.isCommand(op) && !op.name.startsWith("create")
                        || op.name.matches("[a-z]+") && op.gives.raw() == String.class
                ? "message"
                : op.name
                        .replaceFirst("^(get|find|load|create|generate)(?=[A-Z])", "")
                        .replaceFirst("(?<=.)By[A-Z].*", "");
    }

    /** What was sent to be written comes back, with an id. */
    private Value written(Kind kind) {
        Value sent = fixtures.of(kind, Role.NEW);
        Optional<Property> id =
                fixtures.properties(kind).stream().filter(Property::isId).findFirst();
        Value step = id.map(it -> fixtures.step(kind, it, fixtures.sample(kind, it, Role.SAVED)))
                .orElse(null);
        if (sent == null || step == null) {
            return sent != null && id.isPresent() && fixtures.read(sent, id.get()) == null ? null : sent;
        }
        return sent.then(step);
    }

    /** The call with one answer put right, since a change may have made it impossible. Null if all are possible. */
    Value corrected(Run run) {
        for (Run.Received call : run.received) {
            Value mock = call.mock();
            Value stub = mock.stubOf(call.op());
            Value step = call.op().isVoid() && stub == null ? idStep(call) : null;
            if (step != null) {
                return run.call.replace(
                        mock,
                        mock.plus(Value.of(
                                Form.STUB, call.op().gives, call.op(), Value.of(Form.ECHO, step.op().owner, step))));
            }
            Value answer = stub == null || call.answer() >= stub.parts().size()
                    ? null
                    : stub.parts().get(call.answer());
            Value right =
                    answer == null ? null : SpringValues.pageFor(foundBy(answer, call), call.arguments(), values.view);
            if (right != null && !right.equals(answer)) {
                return run.call.replace(answer, right);
            }
        }
        return null;
    }

    /** What {@code findByEmail} finds has that email. */
    private Value foundBy(Value answer, Run.Received call) {
        Value found = foundIn(answer);
        Map<Property, Object> keys = keysOf(call, found);
        Predicate<Value> fits =
                it -> keys.keySet().stream().allMatch(key -> keys.get(key).equals(fixtures.read(it, key)));
        if (fits.test(found)) {
            return answer;
        }
        // A search by many values is for a copy of what the test sends.
        Value sent = keys.size() > 2 ? written(found.kind()) : null;
        Value fitted = sent != null && fits.test(sent) ? sent : found;
        for (Property key : keys.keySet()) {
            Object value = keys.get(key);
            Value step = fixtures.step(found.kind(), key, Value.literal(Kind.of(value.getClass()), value));
            fitted = step == null || value.equals(fixtures.read(fitted, key)) ? fitted : fitted.then(step);
        }
        return answer.replace(found, fitted);
    }

    private static Value foundIn(Value answer) {
        return answer.form() == Form.GROUP && answer.parts().size() == 1
                ? answer.parts().get(0)
                : answer;
    }

    /** The properties by which the call has looked up what it found, each with the value that it asked for. */
    private Map<Property, Object> keysOf(Run.Received call, Value found) {
        String[] names = call.op()
                .name
                .replaceFirst("^.*?By(?=[A-Z])", "")
                .replace("IgnoreCase", "")
                .split("And(?=[A-Z])");
        boolean isObject =
                (found.form() == Form.CALL || found.form() == Form.PREPARED) && fixtures.isData(found.kind());
        Map<Property, Object> keys = new LinkedHashMap<>();
        if (!isObject || call.hasRandomKey() || names.length != call.arguments().size()) {
            return keys;
        }
        for (int place = 0; place < names.length; place++) {
            String name = names[place];
            Object key = call.arguments().get(place);
            fixtures.properties(found.kind()).stream()
                    .filter(it -> it.name().equalsIgnoreCase(name) || it.isId() && name.equals("Id"))
                    .filter(it ->
                            key != null && Literals.canSpell(key) && it.kind().boxed() == key.getClass())
                    .findFirst()
                    .ifPresent(it -> keys.put(it, key));
        }
        return keys;
    }

    /** It is plainer to ask for the entity that is saved than to change that entity to fit the argument. */
    Value withSavedKey(Run run) {
        Run.Received first = run.received.isEmpty() ? null : run.received.get(0);
        Value stub = first == null ? null : first.mock().stubOf(first.op());
        Value found = stub == null ? null : foundIn(stub.parts().get(0));
        Property key = found == null || first.op().arity() != 1
                ? null
                : keysOf(first, found).keySet().stream().findFirst().orElse(null);
        Value saved = key == null ? null : fixtures.of(found.kind(), Role.SAVED);
        Object wanted = saved == null ? null : fixtures.read(saved, key);
        if (wanted == null || wanted.equals(first.arguments().get(0))) {
            return null;
        }
        return run.call.parts().stream()
                .filter(it -> first.arguments().get(0).equals(it.data()))
                .findFirst()
                .map(it ->
                        run.call.replace(it, Value.literal(it.kind(), wanted)).replace(found, saved))
                .orElse(null);
    }

    /** The call that gives a new entity its id, as saving it does. Null if the mock is given no such entity. */
    private Value idStep(Run.Received call) {
        Object entity = call.op().arity() == 1 && call.op().name.matches(RealisticValues.CREATES)
                ? call.arguments().get(0)
                : null;
        Kind kind = Kind.of(entity == null ? Object.class : entity.getClass());
        return fixtures.idOf(kind)
                .filter(id -> id.isUnsetIn(entity))
                .map(id -> fixtures.step(kind, id, fixtures.sample(kind, id, Role.SAVED)))
                .orElse(null);
    }
}
