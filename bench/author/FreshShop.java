import java.lang.reflect.Method;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestInstanceFactoryContext;
import org.junit.jupiter.api.extension.TestInstancePreConstructCallback;

/** Starts the example's server in the test's own JVM, where PIT's mutants are, and anew for each test. */
public final class FreshShop implements TestInstancePreConstructCallback, AfterEachCallback {
    private Object server;

    @Override
    public void preConstructTestInstance(TestInstanceFactoryContext factory, ExtensionContext context)
            throws ReflectiveOperationException {
        Method create = Class.forName("com.example.shop.Shop").getDeclaredMethod("create");
        create.setAccessible(true);
        server = create.invoke(null);
        server.getClass().getMethod("start", String.class, int.class).invoke(server, "127.0.0.1", 0);
        System.setProperty("api.staff.login.email", "staff@example.com");
        System.setProperty("api.staff.login.password", "demo-staff-Kq72");
        System.setProperty("api.baseUrl", "http://127.0.0.1:" + server.getClass().getMethod("port").invoke(server));
    }

    @Override
    public void afterEach(ExtensionContext context) throws ReflectiveOperationException {
        server.getClass().getMethod("stop").invoke(server);
    }
}
