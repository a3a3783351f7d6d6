import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/**
 * A one-node HDFS on loopback, kept in the folder that its argument names. It prints its own port
 * and WebHDFS's, obeys the lines "stop" and "start" for its data node, and ends with its input.
 */
public class Hdfs {
  public static void main(String[] arguments) throws Exception {
    // Hadoop's threads would keep a failed start alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    Configuration settings = new HdfsConfiguration();
    settings.set("dfs.blocksize", "8m");
    settings.set("dfs.heartbeat.interval", "1");
    settings.set("dfs.replication", "1");
    MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(settings, new File(arguments[0]));
    try (MiniDFSCluster cluster = builder.numDataNodes(1).build()) {
      cluster.waitActive();
      int webPort = cluster.getNameNode().getHttpAddress().getPort();
      System.out.println("ready " + cluster.getNameNodePort() + "," + webPort);
      BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
      MiniDFSCluster.DataNodeProperties stopped = null;
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        if (line.equals("stop")) {
          stopped = cluster.stopDataNode(0);
        } else {
          cluster.restartDataNode(stopped, true);
          cluster.waitActive();
          cluster.triggerBlockReports();
        }
        System.out.println("ready");
      }
    }
    System.exit(0);
  }
}
