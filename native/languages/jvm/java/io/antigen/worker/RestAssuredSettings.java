package io.antigen.worker;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** RestAssured's static settings, in which tests commonly leave a token. */
final class RestAssuredSettings {
    private final List<Field> fields = new ArrayList<>();
    /** What the fields held after the last reset. Resetting is slow, so it is done only when one has changed. */
    private final List<Object> defaults = new ArrayList<>();

    void restore() {
        if (getClass().getClassLoader().getDefinedPackage("io.restassured") == null) {
            return;
        }
        try {
            if (fields.isEmpty() || hasChanged()) {
                reset(Class.forName("io.restassured.RestAssured"));
            }
        } catch (ReflectiveOperationException | LinkageError unusable) {
            // Then no test has left anything in it.
        }
    }

    private boolean hasChanged() throws IllegalAccessException {
        for (int index = 0; index < fields.size(); index++) {
            Object value = fields.get(index).get(null);
            Object usual = defaults.get(index);
            boolean isSame = fields.get(index).getType().isPrimitive() ? value.equals(usual) : value == usual;
            if (!isSame || value instanceof Collection<?> filters && !filters.isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private void reset(Class<?> restAssured) throws ReflectiveOperationException {
        restAssured.getMethod("reset").invoke(null);
        fields.clear();
        defaults.clear();
        for (Field field : restAssured.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                fields.add(field);
                defaults.add(field.get(null));
            }
        }
    }
}
