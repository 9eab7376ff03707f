// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @dev Every phase after `Running` is final, and says why the task closed.
enum Phase {
    Enrolling,
    Running,
    Completed, // the last round settled
    Finished, // the committee ended it early
    Abandoned, // nothing settled for `idleSeconds`
    Cancelled // by the sponsor, before the start
}

enum Role {
    None,
    Sponsor,
    Uav,
    User
}

// What a UAV did in a round. Whole words, so that an array of them is copied without a loop.
uint256 constant ABSENT = 0;
uint256 constant UPLOADED = 1;
uint256 constant SKIPPED = 2;

/// @dev Fixed at creation.
struct Terms {
    bytes32 taskId; // random, so that no signature is valid again on a node that was reset
    bytes32 initialModel;
    bytes32 validationHash;
    bytes32 planHash;
    uint24 rounds;
    uint16 committeeSize;
    uint16 maxSkips;
    uint32 turnSeconds;
    uint32 idleSeconds;
}

struct User {
    address account;
    address payee; // where the user's money goes; several users may share one
    uint32 samples;
    bytes signature;
}

/// @dev A UAV and some of its users. A UAV with many users is enrolled in several parts.
struct Cluster {
    address uav;
    uint24 userSharePpm;
    uint40 samples; // of all parts together
    User[] users;
    bytes signature; // the UAV's
}

/// @dev What a committee signs. The arrays list the fleet in order of enrolment.
struct Result {
    uint256 round; // from 1
    uint256 turn; // from 0 in each round
    bytes32 parentModel;
    bytes32 model;
    uint256[] statuses;
    uint256[] accuraciesBp; // used only where the status is UPLOADED
    bytes32[] modelHashes;
}

/// @dev One storage slot, so that a settlement writes one slot for each UAV.
struct Uav {
    uint120 rewardsWei; // lifetime total, the users' share included
    uint16 accuracyBp; // what it was last paid for
    uint16 skipsLeft; // further skips that keep `accuracyBp`
    uint24 userSharePpm;
    uint40 samples;
    uint40 enrolledSamples; // equals `samples` once the task has started
}

/// @dev One storage slot.
struct Account {
    Role role;
    uint32 position; // in the roster
    uint16 uav; // index in the fleet: its own, or its buyer's
    uint32 samples; // users only
    uint120 withdrawnWei;
}

/// @dev One storage slot.
struct Progress {
    Phase phase;
    uint24 roundsSettled;
    uint24 turn;
    uint40 turnStartedAt;
    uint40 roundStartedAt;
    uint120 rewardsWei; // of all rounds so far
}

struct AccountView {
    address account;
    address payee;
    Account record;
    uint256 earnedWei;
}

/// @title One federated learning task, and the money that pays for it
/// @notice Whoever lies, a round pays at most once and at most budget / rounds, and earned money
/// reaches only its owner. A majority of each committee is trusted for the accuracies and the
/// merged model. Sample counts and identities are agreed by those concerned, not proven.
/// Three things stay locked: the money of a payee that never accepts ether, under 1 wei a user
/// of rounding, and ether forced into the contract.
/// @dev Events carry every signature, so logs and views are enough to audit a task.
interface IUavTask {
    event Created(address indexed sponsor, uint256 budgetWei, Terms terms);
    event Enrolled(Cluster cluster);
    event Started(uint256 time);
    event Settled(
        uint256 indexed round,
        uint256 time,
        Result result,
        uint256[] paidAccuraciesBp,
        uint256[] samples,
        uint256[] rewardsWei,
        bytes signatures
    );
    event TurnPassed(uint256 indexed round, uint256 turn, uint256 time);
    /// @dev `signatures` is empty unless `phase` is `Finished`.
    event Closed(Phase phase, uint256 time, bytes signatures);
    event Claimed(address indexed account, address indexed payee, uint256 amountWei);

    error BadTerms();
    error BadBudget(uint256 budgetWei);
    error NotSponsor(address caller);
    error WrongPhase(Phase phase);
    error BadCluster(address uav);
    error BadUser(address user);
    error AlreadyEnrolled(address account);
    error NoConsent(address account);
    error BadFleetSize(uint256 uavs);
    error IncompleteCluster(address uav);
    error WrongTurn(uint256 round, uint256 turn);
    error WrongParentModel(bytes32 model);
    error WrongResultLength(uint256 uavs);
    error BadScore(uint256 uav);
    error BadSignatureLength(uint256 length);
    error NotInCommittee(address signer);
    error DuplicateSigner(address signer);
    error NoMajority(uint256 signatures, uint256 committeeSize);
    error TooEarly(uint256 deadline);
    error NotEnrolled(address account);
    error PaymentRefused(address payee);
    error TooLittleGas();

    /// @notice Adds UAVs and users, each with their signed consent. Sponsor only.
    function enrol(Cluster[] calldata clusters) external;

    /// @notice Freezes the fleet and opens round 1. Sponsor only.
    function start() external;

    /// @notice Closes a task that has not started. Sponsor only.
    function cancel() external;

    /// @notice Pays the open round.
    /// @param signatures 65 bytes each, end to end, from a majority of the committee in any order.
    function settle(Result calldata result, bytes calldata signatures) external;

    /// @notice Elects the next committee once the deadline of the named turn is over.
    function passTurn(uint256 round, uint256 turn) external;

    /// @notice Closes the task early.
    /// @param signatures As for `settle`, from the open turn's committee.
    function finish(bytes calldata signatures) external;

    /// @notice Closes a task in which no round has settled for `idleSeconds`.
    function abandon() external;

    /// @notice Sends all that `account` is owed to its payee. Anyone may call it.
    function claim(address account) external;

    /// @notice Claims for each account with a limited amount of gas, passing over any that fails.
    function claimMany(address[] calldata accounts) external;

    function agreement()
        external
        view
        returns (Terms memory terms, address sponsor, uint256 budgetWei, uint256 createdBlock);

    /// @return progress The open round is `roundsSettled + 1`.
    /// @return model The hash of the latest merged model.
    /// @return committee Empty unless the task is running. Its first member is the aggregator.
    /// @return accountCount The length of the roster.
    function state()
        external
        view
        returns (
            Progress memory progress,
            bytes32 model,
            address[] memory committee,
            uint256 accountCount
        );

    function fleet() external view returns (address[] memory addresses, Uav[] memory uavs);

    /// @notice Up to `count` accounts from position `first`: the sponsor, then all who enrolled.
    function roster(uint256 first, uint256 count) external view returns (AccountView[] memory page);

    function claimable(address account) external view returns (uint256 amountWei);
}
