import com.yahoo.labs.samoa.instances.Instance;
import moa.classifiers.bayes.NaiveBayes;
import moa.streams.generators.RandomRBFGenerator;

/** Prints MOA's nanoseconds to learn and to score a parsed row, once the JIT has warmed up. */
public class Moa {
    public static void main(String[] args) {
        var stream = new RandomRBFGenerator();
        stream.numAttsOption.setValue(Integer.parseInt(args[1]));
        stream.numClassesOption.setValue(Integer.parseInt(args[2]));
        stream.numCentroidsOption.setValue(1000);
        stream.prepareForUse();
        var rows = new Instance[Integer.parseInt(args[0])];
        for (int i = 0; i < rows.length; i++) rows[i] = stream.nextInstance().getData();
        double learn = 1e300, score = 1e300, sink = 0;
        for (long until = System.nanoTime() + 3_000_000_000L; System.nanoTime() < until; ) {
            var model = new NaiveBayes();
            model.setModelContext(stream.getHeader());
            model.prepareForUse();
            long start = System.nanoTime();
            for (var row : rows) model.trainOnInstance(row);
            long middle = System.nanoTime();
            for (var row : rows) sink += model.getVotesForInstance(row)[0];
            learn = Math.min(learn, middle - start);
            score = Math.min(score, System.nanoTime() - middle);
        }
        System.out.println(learn / rows.length + " " + score / rows.length + " " + sink);
    }
}
