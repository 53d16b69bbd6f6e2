package APF::Peer;

# A real program from t/peers, which stops when the object goes. The servers
# relay each request to an APF::Backend, where the test holds and answers it.

use v5.36;

use Carp       qw(croak);
use File::Temp ();
use IO::Socket::INET;
use IPC::Open3 qw(open3);

use APF::Loop   qw(free_address wait_until);
use APF::System qw(project_path read_file write_file);

# Debian's, which has the grpc package.
my $PYTHON = '/usr/bin/python3';

sub php_fpm ($class, $backend) {
    my ($program) = glob '/usr/sbin/php-fpm*' or croak 'no php-fpm';
    my $self      = $class->_new;
    my $config    = write_file("$self->{dir}/fpm.conf", <<~"END");
        [global]
        error_log = $self->{dir}/output
        [www]
        listen = @{[ $self->address ]}
        pm = static
        pm.max_children = 8
        env[BACKEND] = @{[ $backend->address ]}
        END

    return $self->_serve($program, qw(--nodaemonize --allow-to-run-as-root -n),
        '--fpm-config', $config);
}

sub uwsgi ($class, $backend) {
    my $self = $class->_new;

    return $self->_serve(
        qw(uwsgi --plugin psgi --master --processes 4 --socket-timeout 60),
        '--uwsgi-socket'   => $self->address,
        '--scgi-socket'    => $self->address('scgi'),
        '--scgi-modifier1' => 5,
        '--env'            => 'BACKEND=' . $backend->address,
        '--psgi'           => project_path('t/peers/relay.pl')
    );
}

sub grpc_server ($class, $backend) {
    my $self = $class->_new;

    return $self->_serve($PYTHON, project_path('t/peers/grpc_server.py'),
        $self->address, $backend->address);
}

# One call, whose messages go in with put() and half_close().
sub grpc_client ($class, $address, $kind) {
    return $class->_new->_spawn($PYTHON, project_path('t/peers/grpc_client.py'),
        $address, $kind);
}

sub address ($self, $name = 'main') {
    return $self->{addresses}{$name} //= free_address();
}

sub put ($self, $line) {
    syswrite $self->{input}, "$line\n";

    return $self;
}

sub half_close ($self) {
    close $self->{input};

    return $self;
}

# Returns all that it has printed, once that matches.
sub output ($self, $pattern) {
    my $path = "$self->{dir}/output";

    wait_until("$pattern from a peer", sub { read_file($path) =~ $pattern });

    return read_file($path);
}

sub DESTROY ($self) {
    local ($?, $!) = ($?, $!);

    return if !$self->{pid};

    # Its whole group, and by force: uWSGI loses a TERM while it starts.
    kill KILL => $self->{pid}, -$self->{pid};
    waitpid $self->{pid}, 0;

    return;
}

sub _new ($class) {
    return bless { dir => File::Temp->newdir }, $class;
}

sub _spawn ($self, @command) {
    open my $output, '>>', "$self->{dir}/output" or croak "cannot write: $!";
    $self->{pid} =
        open3($self->{input}, '>&' . fileno $output, undef, 'setsid', @command);
    close $output;

    return $self;
}

sub _serve ($self, @command) {
    $self->_spawn(@command);
    wait_until("$command[0] to listen",
        sub { IO::Socket::INET->new($self->address) });

    return $self;
}

1;
