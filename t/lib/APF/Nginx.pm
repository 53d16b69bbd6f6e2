package APF::Nginx;

# A real nginx in a directory of its own. It stops when the object goes, and
# fails the test if it logged trouble that allow() had not announced.
# TEST_KEEP=1 keeps the directory, and prints where it is.

use v5.36;

use Carp         qw(croak);
use File::Temp   qw(tempdir);
use JSON::PP     ();
use List::Util   qw(any first none);
use POSIX        qw(_exit WNOHANG);
use Scalar::Util qw(weaken);
use sigtrap      qw(die normal-signals);
use Test::Builder;

use APF::Backend;
use APF::Certificate qw(certificate);
use APF::Client;
use APF::Config qw(expand render);
use APF::Loop   qw(free_address wait_until);
use APF::System qw(nginx_command read_file run write_file);

our $TROUBLE = qr/\[(?:alert|crit|emerg)\]|Sanitizer|runtime error:/;

my @instances;

END { $_ && $_->stop for @instances }

# Takes APF::Config's options, and a backend to share with another nginx.
sub new ($class, %options) {
    my $self = bless {
        dir => tempdir('apf-XXXXXX', TMPDIR => 1, CLEANUP => !$ENV{TEST_KEEP}),
        backend => $options{backend} // APF::Backend->new,
        options => {},
        allowed => [],
        owner   => $$,
    }, $class;

    say {*STDERR} "# nginx is in $self->{dir}" if $ENV{TEST_KEEP};

    push @instances, $self;
    weaken $instances[-1];
    write_file("$self->{dir}/$_", q{}) for qw(error.log access.log);

    return $self->configure(%options);
}

sub dir ($self) {
    return $self->{dir};
}

sub backend ($self) {
    return $self->{backend};
}

sub address ($self, $name = 'http') {
    return $self->{addresses}{$name} //= free_address();
}

# Rewrites the configuration. Options not given stay as they were.
sub configure ($self, %changes) {
    my %options = (%{ $self->{options} }, %changes);
    my %files   = %{ $options{files} // {} };

    $self->{options} = \%options;
    write_file("$self->{dir}/$_", expand($files{$_}, $self)) for keys %files;
    write_file("$self->{dir}/nginx.conf", render($self, %options));

    return $self;
}

sub command ($self) {
    return nginx_command(), '-p', "$self->{dir}/", qw(-c nginx.conf -e stderr);
}

# Returns whether "nginx -t" passed, and what it printed.
sub check ($self) {
    my ($ok, $output) = run($self->command, '-t');

    croak "nginx -t crashed: $output" if !$ok && $output !~ /test failed$/;

    return ($ok, $output);
}

# Processes

sub start ($self) {
    my @command = $self->command;

    $self->{pid} = fork // croak "cannot fork: $!";

    if (!$self->{pid}) {
        open STDERR, '>>', "$self->{dir}/error.log" or _exit(1);
        open STDOUT, '>&', \*STDERR                 or _exit(1);
        exec @command or _exit(1);
    }

    wait_until('nginx to start',
        sub { $self->_has_exited || $self->_is_staffed });
    croak 'nginx did not start: ', $self->error_log if !$self->{pid};

    return $self;
}

sub pid ($self) {
    return $self->{pid};
}

# The workers that take new connections.
sub workers ($self) {
    return $self->_processes('nginx: worker process');
}

# Those that a reload left to finish their requests.
sub draining_workers ($self) {
    return $self->_processes('nginx: worker process is shutting down');
}

# Takes changes as configure() does. Returns true once only new workers take
# connections, or false if nginx refused the configuration.
sub reload ($self, %changes) {
    my %old     = map { $_ => 1 } $self->workers;
    my $refusal = $self->count_log(qr/\[emerg\]/);
    my $refused = sub { $self->count_log(qr/\[emerg\]/) > $refusal };
    my $renewed = sub {
        $self->_is_staffed && none { $old{$_} } $self->workers;
    };

    $self->configure(%changes) if %changes;
    kill HUP => $self->{pid};
    wait_until('the reload', sub { $refused->() || $renewed->() });

    return !$refused->();
}

# Serves every request until the draining workers have ended.
sub drain ($self) {
    $self->backend->serve;

    return wait_until('old workers to end', sub { !$self->draining_workers });
}

# Returns once the master has seen the death, and replaced a serving worker.
sub kill_worker ($self, $pid) {
    my $death = qr/worker process $pid exited on signal 9/;

    croak "$pid is not a worker"
        if none { $_ == $pid } $self->workers, $self->draining_workers;

    $self->allow($death);
    kill KILL => $pid;
    $self->wait_for_log($death);
    wait_until('a new worker', sub { $self->_is_staffed });

    return;
}

# QUIT lets requests finish, so the backend must be serving them.
sub stop ($self, $signal = 'TERM') {
    return if !$self->{pid} || $self->{owner} != $$;

    local ($?, $@, $!) = ($?, $@, $!);

    kill $signal => $self->{pid};

    if (
        !eval {
            wait_until('nginx to stop', sub { $self->_has_exited });
        }
        )
    {
        kill KILL => $self->workers,
            $self->draining_workers, delete $self->{pid};
        Test::Builder->new->ok(0, 'nginx stops');
    }

    return $self->_report_trouble;
}

sub DESTROY ($self) {
    return $self->stop;
}

sub _has_exited ($self) {
    delete $self->{pid} if waitpid $self->{pid}, WNOHANG;

    return !$self->{pid};
}

sub _is_staffed ($self) {
    my $config = read_file("$self->{dir}/nginx.conf");
    my ($wanted) = $config =~ /^worker_processes\s+(\w+)/m;

    # A lone process has no title, and reads no signal until it is ready.
    return -s "$self->{dir}/nginx.pid" if $config =~ /^master_process off/m;
    return $self->workers >= ($wanted eq 'auto' ? 1 : $wanted);
}

# A worker takes its title only when its modules are ready.
sub _processes ($self, $title) {
    my $pid = $self->{pid};

    return grep {
        (eval { read_file("/proc/$_/cmdline") } // q{}) =~ /^\Q$title\E[ \0]*$/
    } split q{ }, read_file("/proc/$pid/task/$pid/children");
}

# Clients

# Opens a connection. Options: h2 and tls, true or false; cert, a subject or a
# stem from APF::Certificate; from, an address in 127/8; worker, the process
# that must own the connection; to, the name of an address.
sub client ($self, %options) {
    my $is_tls = $options{tls} || $options{cert};
    my $name = $options{to} // ($is_tls ? 'tls' : $options{h2} ? 'h2' : 'http');
    my $class  = $options{h2} ? 'APF::Client2' : 'APF::Client';
    my $worker = $options{worker};

    require APF::Client2 if $options{h2};

    return wait_until(
        'a connection',
        sub {
            my $client = $class->dial(
                $self->address($name),
                from => $options{from},
                tls  => $is_tls && _tls_options(%options)
            );

            return $client
                if !$worker || $client->request('/-/pid')->body eq $worker;
            return $client->hang_up;
        }
    );
}

sub _tls_options (%options) {
    my $stem = $options{cert};

    $stem = certificate($stem) if $stem && !-e "$stem.crt";

    return {
        SSL_verify_mode    => 0,
        SSL_alpn_protocols => [ $options{h2} ? 'h2' : 'http/1.1' ],
        $stem
        ? (SSL_cert_file => "$stem.crt", SSL_key_file => "$stem.key")
        : (),
    };
}

# Sends a request and returns its APF::Response at once. Takes the options of
# APF::Client's request(), and either a client or the options for a new one.
sub request ($self, $target, %options) {
    return $options{client}->request($target, %options) if $options{client};
    return $self->client(%options)->request($target, keep_alive => 0, %options);
}

# The same, but returns only when the module has queued one more request.
sub queued ($self, $target, %options) {
    my $count    = $self->queued_count;
    my $response = $self->request($target, %options);

    wait_until("$target to be queued",
        sub { $self->queued_count > $count || $response->is_over });
    croak "$target was not queued, but got ", $response->status
        if $self->queued_count == $count;

    return $response;
}

# The same, but returns the APF::Exchange when the backend holds it.
sub running ($self, $target, %options) {
    my $response = $self->request($target, %options);
    my $exchange = $self->backend->take($target);

    return wantarray ? ($exchange, $response) : $exchange;
}

# Logs

sub error_log ($self) {
    my $log = \($self->{error_log} //= q{});

    return $$log .= read_file("$self->{dir}/error.log", length $$log);
}

sub count_log ($self, $pattern) {
    return scalar(() = $self->error_log =~ /$pattern/g);
}

sub wait_for_log ($self, $pattern, $count = 1) {
    return wait_until("$count of $pattern in the log",
        sub { $self->count_log($pattern) >= $count });
}

# How many requests have ever been queued.
sub queued_count ($self) {
    return $self->count_log(qr/apf queued request/);
}

# A hash for each finished request: request_uri, status, pid and each $apf_*.
sub access_log ($self) {
    return
        map { JSON::PP->new->decode($_) }
        read_file("$self->{dir}/access.log") =~ /^(\{.*\})\n/mg;
}

# Waits for the first entry with this target.
sub logged ($self, $target) {
    return wait_until(
        "$target in the access log",
        sub {
            first { $_->{request_uri} eq $target } $self->access_log;
        }
    );
}

sub allow ($self, @patterns) {
    push $self->{allowed}->@*, @patterns;

    return $self;
}

sub _report_trouble ($self) {
    my $log = $self->error_log;

    for my $line (grep { /$TROUBLE/ } split /\n/, $log) {
        next if any { $line =~ $_ } $self->{allowed}->@*;

        Test::Builder->new->ok(0, 'nginx logs no trouble');
        Test::Builder->new->diag(substr $log, index($log, $line), 4000);
        last;
    }

    return;
}

1;
