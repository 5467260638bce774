package io.antigen.worker;

import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;

/** Sees where a test ends and its clean-up begins, which the launcher's listeners are not told. */
public final class PhaseWatcher implements AfterTestExecutionCallback, LifecycleMethodExecutionExceptionHandler {
    /** For {@link java.util.ServiceLoader}. */
    public PhaseWatcher() {}

    @Override
    public void afterTestExecution(ExtensionContext context) {
        if (context.getExecutionException().isPresent()) {
            Reporter.current().failing();
        } else {
            Reporter.current().bodyPassed(context.getUniqueId());
        }
    }

    @Override
    public void handleBeforeEachMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        Reporter.current().failing();
        throw failure;
    }

    @Override
    public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
        Reporter.current().failing();
        throw failure;
    }
}
