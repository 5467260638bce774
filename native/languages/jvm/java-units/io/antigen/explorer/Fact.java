package io.antigen.explorer;

/** One thing that a test can assert. {@code path} names what was looked at, from its subject on. */
record Fact(String path, Value actual, Value expected) {
    /** The last step of its path, such as "getEmail". */
    String question() {
        return path.substring(path.lastIndexOf('.') + 1);
    }

    /** The path of the object that was asked. */
    String holder() {
        return path.substring(0, Math.max(path.lastIndexOf('.'), 0));
    }

    boolean mentions(Value value) {
        return actual.has(it -> it == value) || expected.has(it -> it == value);
    }

    int depth() {
        return path.split("\\.").length - 1;
    }

    /** The object that the path starts from. */
    Value subject() {
        Value subject = actual;
        while (!subject.isReference() && !subject.parts().isEmpty()) {
            subject = subject.parts().get(0);
        }
        return subject;
    }
}
