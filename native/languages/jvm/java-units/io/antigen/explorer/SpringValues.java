package io.antigen.explorer;

import io.antigen.explorer.Value.Form;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Spring's types of which a test makes a real object, and not a mock. */
final class SpringValues {
    static final String RESPONSE = "org.springframework.http.ResponseEntity";

    private static final String DATA = "org.springframework.data.domain.";
    private static final String VALIDATION = "org.springframework.validation.";
    private static final String ERRORS = VALIDATION + "Errors";
    private static final String MOCK_WEB = "org.springframework.mock.web.Mock";
    private static final String USERS = "org.springframework.security.core.userdetails.";
    private static final String JWT = "org.springframework.security.oauth2.jwt.Jwt";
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
        if (type.equals("org.springframework.web.multipart.MultipartFile")) {
            Op file = op(
                    view,
                    MOCK_WEB + "MultipartFile",
                    "MockMultipartFile",
                    List.of(String.class, String.class, String.class, byte[].class));
            Value content =
                    Value.of(Form.GROUP, Kind.of(byte[].class), null, Value.literal(Kind.of(Byte.class), (byte) 1));
            return file == null ? null : Value.call(file, text("file"), text("photo.png"), text("image/png"), content);
        }
        if (type.equals("org.springframework.web.bind.MethodArgumentNotValidException")) {
            return failedValidation(kind, view);
        }
        if (type.equals(JWT)) {
            Value start = Value.call(op(view, JWT, "withTokenValue", List.of(String.class)), text("token"));
            String builder = start.kind().raw().getName();
            Op header = op(view, builder, "header", List.of(String.class, Object.class));
            Value signed = Value.call(header, start, text("alg"), text("none"));
            Value user = generator.real(Kind.of(String.class), "username", 1, true);
            Value named = Value.call(op(view, builder, "subject", List.of(String.class)), signed, user);
            return Value.call(op(view, builder, "build", List.of()), named);
        }
        boolean hasNoOwnUser = type.equals(USERS + "UserDetails")
                && generator.makers.of(kind).stream().noneMatch(op -> view.classes.isOwn(op.gives.raw()));
        if (type.equals(USERS + "User") || hasNoOwnUser) {
            Op user = op(view, USERS + "User", "User", List.of(String.class, String.class, Collection.class));
            Value noRoles = Value.of(Form.GROUP, user.takes.get(2), null);
            Kind text = Kind.of(String.class);
            return Value.call(
                    user,
                    generator.real(text, "username", 1, true),
                    generator.real(text, "password", 1, true),
                    noRoles);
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

    /** Older versions of Mockito cannot stub its final methods. */
    private static Value failedValidation(Kind exception, View view) {
        Op make = view.ops(exception).stream()
                .filter(op -> op.style == Op.Style.CONSTRUCTOR && op.arity() == 2)
                .findFirst()
                .orElseThrow();
        Value empty = errors(Value.literal(Kind.of(Object.class), null), "form", view);
        Op ofField =
                op(view, VALIDATION + "FieldError", "FieldError", List.of(String.class, String.class, String.class));
        Op add = op(
                view,
                empty.kind().raw().getName(),
                "addError",
                List.of(ofField.gives.raw().getSuperclass()));
        Value error = Value.call(ofField, text("form"), text("name"), text("must not be blank"));
        Value errors = empty.plusStep(Value.call(add, Fixtures.self(empty.kind()), error));
        return Value.call(make, Value.literal(make.takes.get(0), null), errors);
    }

    /** A page that is the one which was asked for. Any other answer stays as it is. */
    static Value pageFor(Value answer, List<Object> arguments, View view) {
        Value asked = arguments.stream()
                .filter(it -> it != null)
                .map(it -> spelled(it, view))
                .filter(it -> it != null)
                .findFirst()
                .orElse(null);
        if (!isPage(answer) || asked == null) {
            return answer;
        }
        Value items = answer.parts().get(0);
        Value request = pageRequest(
                view, asked.parts().get(0).data(), asked.parts().get(1).data());
        int total = (Integer) asked.parts().get(0).data()
                        * (Integer) asked.parts().get(1).data()
                + items.parts().size();
        List<Class<?>> takes =
                List.of(List.class, view.classes.find(DATA + "Pageable").orElseThrow(), long.class);
        Op page = op(view, DATA + "PageImpl", "PageImpl", takes, answer.kind().argument(0));
        return Value.call(page, items, request, Value.literal(Kind.of(Long.class), (long) total));
    }

    /** Zero for what is no ResponseEntity. */
    static int statusOf(Object result) {
        boolean isResponse = result != null && result.getClass().getName().equals(RESPONSE);
        return isResponse ? (Integer) Reflect.call(Reflect.call(result, "getStatusCode"), "value") : 0;
    }

    static boolean isPage(Value value) {
        return value.form() == Form.CALL && value.kind().raw().getName().equals(DATA + "PageImpl");
    }

    /** The same items, on a page that knows of no request. */
    static Value plainPage(Value page, View view) {
        return Value.call(
                op(
                        view,
                        DATA + "PageImpl",
                        "PageImpl",
                        List.of(List.class),
                        page.kind().argument(0)),
                page.parts().get(0));
    }

    private static Value text(String text) {
        return Value.literal(Kind.of(String.class), text);
    }

    private static Value pageRequest(View view, Object page, Object size) {
        Op of = op(view, DATA + "PageRequest", "of", List.of(int.class, int.class));
        Kind number = Kind.of(Integer.class);
        return of == null ? null : Value.call(of, Value.literal(number, page), Value.literal(number, size));
    }

    /** Null if it is no request for a page that a test can write. */
    static Value spelled(Object object, View view) {
        if (!object.getClass().getName().equals(DATA + "PageRequest")) {
            return null;
        }
        Value plain = pageRequest(view, Reflect.call(object, "getPageNumber"), Reflect.call(object, "getPageSize"));
        List<?> orders = (List<?>) Reflect.call(Reflect.call(object, "getSort"), "toList");
        if (plain == null || orders.size() != 1) {
            return orders.isEmpty() ? plain : null;
        }
        Op by = op(view, DATA + "Sort", "by", List.of(String[].class));
        Value property = Value.literal(Kind.of(String.class), Reflect.call(orders.get(0), "getProperty"));
        Value sort = Value.call(by, Value.of(Form.GROUP, by.takes.get(0), null, property));
        if ((Boolean) Reflect.call(orders.get(0), "isDescending")) {
            sort = Value.call(op(view, DATA + "Sort", "descending", List.of()), sort);
        }
        Op of = op(view, DATA + "PageRequest", "of", List.of(int.class, int.class, by.gives.raw()));
        boolean isPlainOrder = !(Boolean) Reflect.call(orders.get(0), "isIgnoreCase");
        return isPlainOrder ? Value.call(of, plain.parts().get(0), plain.parts().get(1), sort) : null;
    }

    static boolean isErrors(Kind kind) {
        return kind.raw().getName().startsWith(VALIDATION)
                && Stream.concat(Stream.of(kind), kind.supertypes().stream())
                        .anyMatch(it -> it.raw().getName().equals(ERRORS));
    }

    /** The errors of the call's argument at this place. */
    static Value errorsOf(int place, Kind target, View view) {
        return errors(
                Value.of(Form.ARGUMENT, target, place), Words.camel(target.raw().getSimpleName()), view);
    }

    private static Value errors(Value target, String title, View view) {
        String name = "BeanPropertyBindingResult";
        return Value.call(op(view, VALIDATION + name, name, List.of(Object.class, String.class)), target, text(title));
    }

    /** What a test asks of a validator's errors. */
    static List<Value> questions(Value errors, Object object, View view) {
        String type = errors.kind().raw().getName();
        if (!(Boolean) Reflect.call(object, "hasErrors")) {
            return List.of(Value.call(op(view, type, "hasErrors", List.of()), errors));
        }
        List<Value> questions =
                new ArrayList<>(List.of(Value.call(op(view, type, "getErrorCount", List.of()), errors)));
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
                .filter(op -> op.name.equals(name)
                        && op.member instanceof java.lang.reflect.Executable code
                        && List.of(code.getParameterTypes()).equals(takes))
                .findFirst()
                .orElse(null);
    }
}
