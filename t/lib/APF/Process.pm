package APF::Process;

# A program that runs while clients and backends go on. It ends with the object.

use v5.36;

use Carp         qw(croak);
use File::Temp   ();
use POSIX        qw(_exit WNOHANG);
use Scalar::Util qw(weaken);
use sigtrap      qw(die normal-signals);

use APF::Loop   qw(wait_until);
use APF::System qw(read_file);

my @instances;

END { $_ && $_->stop for @instances }

sub start ($class, @command) {
    my $log = File::Temp->new;
    my $pid = fork // croak "cannot fork: $!";

    if (!$pid) {
        open STDIN,  '<',  '/dev/null' or _exit(1);
        open STDOUT, '>>', "$log"      or _exit(1);
        open STDERR, '>&', \*STDOUT    or _exit(1);
        exec @command or _exit(1);
    }

    my $self = bless { name => $command[0], log => $log, pid => $pid }, $class;

    push @instances, $self;
    weaken $instances[-1];

    return $self;
}

# All that it has printed so far.
sub output ($self) {
    return read_file("$self->{log}");
}

sub has_exited ($self) {
    if ($self->{pid} && waitpid $self->{pid}, WNOHANG) {
        $self->{status} = $?;
        delete $self->{pid};
    }

    return !$self->{pid};
}

# Returns whether the pattern came before the program's end.
sub prints ($self, $pattern) {
    wait_until("$pattern from $self->{name}",
        sub { $self->has_exited || $self->output =~ $pattern });

    return scalar $self->output =~ $pattern;
}

# Returns whether it succeeded, and all that it printed.
sub finish ($self) {
    wait_until("the end of $self->{name}", sub { $self->has_exited });

    return ($self->{status} == 0, $self->output);
}

sub stop ($self) {
    my $pid = delete $self->{pid} // return;

    local ($?, $!) = ($?, $!);

    kill KILL => $pid;
    waitpid $pid, 0;

    return;
}

sub DESTROY ($self) {
    return $self->stop;
}

1;
