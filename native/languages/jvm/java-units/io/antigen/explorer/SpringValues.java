package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Spring's types of which a test makes a real object, and not a mock. */
final class SpringValues {
    private static final String DATA = "org.springframework.data.domain.";
    private static final String ERRORS = "org.springframework.validation.Errors";
    private static final String MOCK_WEB = "org.springframework.mock.web.Mock";
    private static final int PAGE_SIZE = 10;

    private SpringValues() {}

    /** Null for any other type. */
    static Value of(Kind kind, String name, int depth, ValueGenerator generator) {
        View view = generator.view;
        String type = kind.raw().getName();
        if (type.equals(DATA + "Page") || type.equals(DATA + "Slice")) {
            Op page = op(view, DATA + "PageImpl", "PageImpl", List.of(List.class), kind.argument(0));
            Value items = page == null ? null : generator.real(page.takes.get(0), name, depth, true);
            return items == null ? null : Value.call(page, items);
        }
        if (type.equals(DATA + "Pageable") || type.equals(DATA + "PageRequest")) {
            return pageRequest(view, 0, PAGE_SIZE);
        }
        Op maker = null;
        if (type.equals(DATA + "Sort")) {
            maker = op(view, type, "unsorted", List.of());
        } else if (type.matches("(jakarta|javax)\\.servlet\\.http\\.Http(ServletRequest|ServletResponse|Session)")) {
            String simple = kind.raw().getSimpleName();
            maker = op(view, MOCK_WEB + simple, "Mock" + simple, List.of());
        }
        return maker == null ? null : Value.call(maker);
    }

    private static Value pageRequest(View view, Object page, Object size) {
        Op of = op(view, DATA + "PageRequest", "of", List.of(int.class, int.class));
        Kind number = Kind.of(Integer.class);
        return of == null ? null : Value.call(of, Value.literal(number, page), Value.literal(number, size));
    }

    /** Null if it is no request for a page that a test can write. */
    static Value spelled(Object object, View view) {
        boolean isPlain = object.getClass().getName().equals(DATA + "PageRequest")
                && (Boolean) Reflect.call(Reflect.call(object, "getSort"), "isUnsorted");
        return isPlain
                ? pageRequest(view, Reflect.call(object, "getPageNumber"), Reflect.call(object, "getPageSize"))
                : null;
    }

    static boolean isErrors(Kind kind) {
        return kind.raw().getName().startsWith("org.springframework.validation.")
                && Stream.concat(Stream.of(kind), kind.supertypes().stream())
                        .anyMatch(it -> it.raw().getName().equals(ERRORS));
    }

    /** The errors of the call's argument at this place. */
    static Value errorsOf(int place, Kind target, View view) {
        String name = "BeanPropertyBindingResult";
        Op make = op(view, "org.springframework.validation." + name, name, List.of(Object.class, String.class));
        Value title = Value.literal(Kind.of(String.class), Words.camel(target.raw().getSimpleName()));
        return Value.call(make, Value.of(Form.ARGUMENT, target, place), title);
    }

    /** What a test asks of a validator's errors. */
    static List<Value> questions(Value errors, Object object, View view) {
        String type = errors.kind().raw().getName();
        if (!(Boolean) Reflect.call(object, "hasErrors")) {
            return List.of(Value.call(op(view, type, "hasErrors", List.of()), errors));
        }
        List<Value> questions = new ArrayList<>(List.of(Value.call(op(view, type, "getErrorCount", List.of()), errors)));
        Op ofField = op(view, type, "getFieldError", List.of(String.class));
        Op code = op(view, ofField.gives.raw().getName(), "getCode", List.of());
        ((List<?>) Reflect.call(object, "getFieldErrors"))
                .stream()
                        .map(error -> Value.literal(Kind.of(String.class), Reflect.call(error, "getField")))
                        .distinct()
                        .forEach(field -> questions.add(Value.call(code, Value.call(ofField, errors, field))));
        return questions;
    }

    /** Null if the project lacks the class. */
    private static Op op(View view, String type, String name, List<Class<?>> takes, Kind... arguments) {
        return view.classes.find(type).stream()
                .flatMap(it -> view.ops(Kind.of(it, arguments)).stream())
                .filter(op -> op.name.equals(name) && op.member instanceof java.lang.reflect.Executable code
                        && List.of(code.getParameterTypes()).equals(takes))
                .findFirst()
                .orElse(null);
    }
}
