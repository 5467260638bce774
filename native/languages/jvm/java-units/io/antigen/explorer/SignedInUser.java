package io.antigen.explorer;

import io.antigen.explorer.Samples.Role;
import java.util.List;
import java.util.Optional;

/** The user whom Spring Security knows during each test of a class that asks for one. */
final class SignedInUser {
    static final String HOLDER = "org.springframework.security.core.context.SecurityContextHolder";
    private static final String TOKEN =
            "org.springframework.security.authentication.UsernamePasswordAuthenticationToken";

    private final RealisticValues values;
    /** Null while nothing asks for a user. */
    private Value principal;

    private Object lastPrincipal;
    /** Whether the code signs a user in itself. */
    private boolean isSetByCode;

    SignedInUser(RealisticValues values) {
        this.values = values;
    }

    /** Takes note of what these classes do with the context. */
    void prepareFor(List<Class<?>> own) {
        ProbedClasses classes = values.view.classes;
        isSetByCode =
                classes.find(HOLDER).isPresent() && own.stream().anyMatch(it -> classes.calls(it, "setAuthentication"));
        if (isSetByCode) {
            values.view.beforeEach =
                    () -> Reflect.callStatic(classes.find(HOLDER).orElseThrow(), "clearContext");
        }
        if (own.stream().anyMatch(it -> classes.calls(it, "getAuthentication"))) {
            require(Kind.of(String.class));
        }
    }

    /** Returns false if no such user can be made. A name gives way to any other type of principal. */
    boolean require(Kind kind) {
        Value wanted = values.as(Role.SAVED, "user", Marks.NONE, () -> values.withoutMock(kind, "username"));
        if (wanted == null
                || wanted.has(it -> it.form() == Value.Form.MOCK)
                || values.fixtures.evaluate(wanted) == null
                || values.view.classes.find(TOKEN).isEmpty()) {
            return false;
        }
        principal = principal == null || principal.kind().raw() == String.class ? wanted : principal;
        values.view.beforeEach = this::signIn;
        return principal.kind().is(kind.raw()) || kind.raw() == String.class;
    }

    /** Returns whether the code has just cast the principal to a type, which it now has. */
    boolean followsCast(Run run) {
        boolean isCast =
                run.failure() instanceof ClassCastException && principal != null && Trace.castObject == lastPrincipal;
        Optional<Class<?>> type = isCast && lastPrincipal instanceof String
                ? values.view.classes.find(Trace.castClass)
                : Optional.empty();
        return type.isPresent() && require(Kind.of(type.get()));
    }

    private void signIn() throws Throwable {
        lastPrincipal = new Run(null, values.view).evaluate(principal);
        Class<?> token = values.view.classes.find(TOKEN).orElseThrow();
        Reflect.call(context(), "setAuthentication", Reflect.make(token, lastPrincipal, "", List.of()));
    }

    private Object context() {
        return Reflect.callStatic(values.view.classes.find(HOLDER).orElseThrow(), "getContext");
    }

    Object authentication() {
        return Reflect.call(context(), "getAuthentication");
    }

    /** The context belongs to the thread, so a user who stayed in it would be seen by the project's other tests. */
    void write(ScenarioRenderer java) {
        if (principal == null && !isSetByCode) {
            return;
        }
        String holder = java.use(HOLDER);
        if (principal != null) {
            writeSignIn(java, holder);
        }
        java.helpers.add("@" + java.use("org.junit.jupiter.api.AfterEach") + "\nvoid signOut() {\n    " + holder
                + ".clearContext();\n}");
    }

    private void writeSignIn(ScenarioRenderer java, String holder) {
        String user = java.helper(
                "currentUser", java.type(principal.kind()), "", principal.copy(), inner -> inner.part(principal, ""));
        String noRoles = java.group(Value.of(Value.Form.GROUP, Kind.of(List.class), null), List.of());
        String token = "new " + java.use(TOKEN) + "(" + user + "(), \"\", " + noRoles + ")";
        java.helpers.add("@" + java.use("org.junit.jupiter.api.BeforeEach") + "\nvoid signIn() {\n    " + holder
                + ".getContext().setAuthentication(" + token + ");\n}");
    }
}
