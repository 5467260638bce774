package io.antigen.worker;

import groovy.lang.Binding;
import groovy.lang.GroovyClassLoader;
import groovy.lang.GroovyShell;
import java.util.LinkedHashMap;
import java.util.Map;
import org.codehaus.groovy.runtime.InvokerHelper;

/** Groovy's two compilers, each with a cache. RestAssured 5 uses the shell, and 6 the loader. */
public final class CachingGroovy {
    /** A path may hold a value that is new in each run. */
    private static final int MAX_SCRIPTS = 2000;

    private static final Map<String, Class<?>> SCRIPTS = new LinkedHashMap<>(16, 0.75f, true);

    private CachingGroovy() {}

    private static synchronized Class<?> compile(String text) {
        Class<?> script = SCRIPTS.get(text);
        if (script == null) {
            // RestAssured looks for this name in error messages.
            script = new GroovyClassLoader(CachingGroovy.class.getClassLoader()).parseClass(text, "Script1.groovy");
            SCRIPTS.put(text, script);
            if (SCRIPTS.size() > MAX_SCRIPTS) {
                InvokerHelper.removeClass(SCRIPTS.remove(SCRIPTS.keySet().iterator().next()));
            }
        }
        return script;
    }

    public static final class Shell extends GroovyShell {
        public Shell(Binding binding) {
            super(binding);
        }

        @Override
        public Object evaluate(String text) {
            return InvokerHelper.createScript(compile(text), getContext()).run();
        }
    }

    public static final class Loader extends GroovyClassLoader {
        public Loader(ClassLoader parent) {
            super(parent);
        }

        @Override
        public Class<?> parseClass(String text, String name) {
            return compile(text);
        }
    }
}
