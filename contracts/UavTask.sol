// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LowLevelCall} from "@openzeppelin/contracts/utils/LowLevelCall.sol";
import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

import {
    Account,
    AccountView,
    Cluster,
    IUavTask,
    Phase,
    Progress,
    Result,
    Role,
    SKIPPED,
    Terms,
    Uav,
    UPLOADED,
    User
} from "./IUavTask.sol";
import {Messages} from "./Messages.sol";
import {Payout} from "./Payout.sol";

/// @title One federated learning task, funded at creation, with no owner and no proxy
/// @dev The code has no immutables, and acts only on storage that its views list. So an auditor who
/// has compared the code and read the views need not trust the constructor that ran.
contract UavTask is IUavTask {
    // `_progress` holds times, so slither takes every use of it for a use of the clock. Only the
    // deadlines are one, and seconds do not matter to them. The election is meant to be foreseen.
    // slither-disable-start timestamp,weak-prng,incorrect-equality,immutable-states

    uint256 public constant VERSION = 1;

    uint256 private constant MIN_FLEET = 2;
    uint256 private constant MAX_FLEET = 500;
    uint256 private constant SIGNATURE_BYTES = 65;
    /// @dev For each claim of a batch. It leaves a payee's own code at least 50,000 gas.
    uint256 private constant CLAIM_GAS = 100_000;
    /// @dev Covers making the call, and the 1/64 of its gas that the caller keeps.
    uint256 private constant CALL_GAS = 5_000;

    // The terms are stored field by field, so that these seven fill one slot.
    uint120 private _budgetWei;
    uint24 private _rounds;
    uint16 private _committeeSize;
    uint16 private _maxSkips;
    uint32 private _turnSeconds;
    uint32 private _idleSeconds;
    uint16 private _fleetSize;

    bytes32 private _taskId;
    bytes32 private _initialModel;
    bytes32 private _validationHash;
    bytes32 private _planHash;
    uint256 private _createdBlock;

    Progress private _progress;
    bytes32 private _model;

    address[MAX_FLEET] private _uavAddresses;
    Uav[MAX_FLEET] private _uavs;
    /// @dev The sponsor, then every UAV and user in order of enrolment.
    address[] private _roster;
    mapping(address account => Account) private _accounts;
    /// @dev Set only where it differs from the account.
    mapping(address account => address) private _payees;

    modifier onlySponsor() {
        require(msg.sender == _roster[0], NotSponsor(msg.sender));
        _;
    }

    modifier during(Phase phase) {
        require(_progress.phase == phase, WrongPhase(_progress.phase));
        _;
    }

    constructor(Terms memory terms) payable {
        require(terms.rounds > 0 && terms.committeeSize > 0, BadTerms());
        require(terms.turnSeconds > 0 && terms.idleSeconds > terms.turnSeconds, BadTerms());
        // Every later amount is at most the budget, which makes each cast to uint120 safe.
        require(msg.value >= terms.rounds && msg.value <= type(uint120).max, BadBudget(msg.value));

        _budgetWei = uint120(msg.value);
        (_rounds, _committeeSize, _maxSkips) = (terms.rounds, terms.committeeSize, terms.maxSkips);
        (_turnSeconds, _idleSeconds) = (terms.turnSeconds, terms.idleSeconds);
        (_taskId, _initialModel) = (terms.taskId, terms.initialModel);
        (_validationHash, _planHash) = (terms.validationHash, terms.planHash);
        _createdBlock = block.number;
        _model = terms.initialModel;
        _register(msg.sender, Role.Sponsor, 0, 0);

        emit Created(msg.sender, msg.value, terms);
    }

    /* ENROLMENT */

    /// @inheritdoc IUavTask
    function enrol(Cluster[] calldata clusters) external onlySponsor during(Phase.Enrolling) {
        for (uint256 i; i < clusters.length; ++i) {
            _enrolUsers(clusters[i], _enrolUav(clusters[i]));
            emit Enrolled(clusters[i]);
        }
    }

    /// @inheritdoc IUavTask
    function start() external onlySponsor during(Phase.Enrolling) {
        uint256 size = _fleetSize;
        require(size >= MIN_FLEET, BadFleetSize(size));
        for (uint256 i; i < size; ++i) {
            require(
                _uavs[i].enrolledSamples == _uavs[i].samples, IncompleteCluster(_uavAddresses[i])
            );
        }

        _progress.phase = Phase.Running;
        _openRound();

        emit Started(block.timestamp);
    }

    /// @inheritdoc IUavTask
    function cancel() external onlySponsor during(Phase.Enrolling) {
        _close(Phase.Cancelled, "");
    }

    /// @dev Adds the UAV or, for a later part of its cluster, finds it.
    function _enrolUav(Cluster calldata cluster) private returns (uint16 index) {
        address uav = cluster.uav;
        require(cluster.users.length > 0, BadCluster(uav));
        require(cluster.userSharePpm <= Payout.FULL_SHARE_PPM, BadCluster(uav));
        _requireConsent(uav, Messages.purchase(_taskId, cluster), cluster.signature);

        if (_accounts[uav].role == Role.Uav) {
            index = _accounts[uav].uav;
            require(index < _fleetSize && _uavAddresses[index] == uav, BadCluster(uav));
            require(_uavs[index].userSharePpm == cluster.userSharePpm, BadCluster(uav));
            require(_uavs[index].samples == cluster.samples, BadCluster(uav));
        } else {
            require(_fleetSize < MAX_FLEET, BadFleetSize(MAX_FLEET + 1));
            // One write for each new UAV, which fills fresh slots anyway.
            // slither-disable-next-line costly-loop
            index = _fleetSize++;
            _register(uav, Role.Uav, index, 0);
            _uavAddresses[index] = uav;
            _uavs[index] = Uav(0, 0, 0, cluster.userSharePpm, cluster.samples, 0);
        }
    }

    function _enrolUsers(Cluster calldata cluster, uint16 index) private {
        bytes32 taskId = _taskId;
        uint256 samples = _uavs[index].enrolledSamples;
        for (uint256 i; i < cluster.users.length; ++i) {
            User calldata user = cluster.users[i];
            (address account, address payee) = (user.account, user.payee);
            require(
                user.samples > 0 && payee != address(0) && payee != address(this), BadUser(account)
            );
            _requireConsent(account, Messages.sale(taskId, cluster, user), user.signature);

            _register(account, Role.User, index, user.samples);
            if (payee != account) _payees[account] = payee;
            samples += user.samples;
        }
        require(samples <= cluster.samples, BadCluster(cluster.uav));
        _uavs[index].enrolledSamples = uint40(samples);
    }

    function _register(address account, Role role, uint16 uav, uint32 samples) private {
        require(_accounts[account].role == Role.None, AlreadyEnrolled(account));
        _accounts[account] = Account(role, uint32(_roster.length), uav, samples, 0);
        _roster.push(account);
    }

    function _requireConsent(address account, bytes32 digest, bytes calldata signature)
        private
        pure
    {
        // A malformed signature recovers to the zero address.
        require(
            account != address(0) && Messages.signer(digest, signature) == account,
            NoConsent(account)
        );
    }

    /* ROUNDS */

    /// @inheritdoc IUavTask
    function settle(Result calldata result, bytes calldata signatures)
        external
        during(Phase.Running)
    {
        _requireTurn(result.round, result.turn);
        require(result.parentModel == _model, WrongParentModel(_model));
        _requireMajority(Messages.approval(_taskId, result), signatures);

        (uint256[] memory accuraciesBp, uint256[] memory samples, uint256 weight) = _score(result);
        uint256[] memory rewardsWei = _reward(accuraciesBp, samples, weight);
        _model = result.model;
        ++_progress.roundsSettled;
        _openRound();

        emit Settled(
            result.round, block.timestamp, result, accuraciesBp, samples, rewardsWei, signatures
        );
        if (result.round == _rounds) _close(Phase.Completed, "");
    }

    /// @inheritdoc IUavTask
    function passTurn(uint256 round, uint256 turn) external during(Phase.Running) {
        _requireTurn(round, turn);
        _requireAfter(uint256(_progress.turnStartedAt) + _turnSeconds);

        // `roundStartedAt` stays, or passing turns would keep a dead task open for ever.
        ++_progress.turn;
        _progress.turnStartedAt = uint40(block.timestamp);

        emit TurnPassed(round, turn, block.timestamp);
    }

    /// @inheritdoc IUavTask
    function finish(bytes calldata signatures) external during(Phase.Running) {
        uint256 round = uint256(_progress.roundsSettled) + 1;
        _requireMajority(Messages.finish(_taskId, round, _progress.turn, _model), signatures);
        _close(Phase.Finished, signatures);
    }

    /// @inheritdoc IUavTask
    function abandon() external during(Phase.Running) {
        _requireAfter(uint256(_progress.roundStartedAt) + _idleSeconds);
        _close(Phase.Abandoned, "");
    }

    /// @dev Applies the skip rule: a skipper keeps its accuracy `maxSkips` times after an upload.
    function _score(Result calldata result)
        private
        returns (uint256[] memory accuraciesBp, uint256[] memory samples, uint256 totalWeight)
    {
        uint256 size = _fleetSize;
        uint256[] calldata statuses = result.statuses;
        uint256[] calldata scoresBp = result.accuraciesBp;
        require(
            statuses.length == size && scoresBp.length == size && result.modelHashes.length == size,
            WrongResultLength(size)
        );

        uint16 maxSkips = _maxSkips;
        accuraciesBp = new uint256[](size);
        samples = new uint256[](size);
        for (uint256 i; i < size; ++i) {
            (uint256 status, uint256 scoreBp) = (statuses[i], scoresBp[i]);
            if (status > SKIPPED || scoreBp > Payout.FULL_ACCURACY_BP) revert BadScore(i);

            Uav storage uav = _uavs[i];
            (uint16 accuracyBp, uint16 skipsLeft, uint256 volume) =
                (uav.accuracyBp, uav.skipsLeft, uav.samples);
            // `skipsLeft` is tested first, and 500 weights of 14 + 40 bits are under 2^63.
            unchecked {
                if (status == UPLOADED) (accuracyBp, skipsLeft) = (uint16(scoreBp), maxSkips);
                else if (status == SKIPPED && skipsLeft > 0) --skipsLeft;
                else (accuracyBp, skipsLeft) = (0, 0);
                totalWeight += accuracyBp * volume;
            }
            uav.accuracyBp = accuracyBp;
            uav.skipsLeft = skipsLeft;
            accuraciesBp[i] = accuracyBp;
            samples[i] = volume;
        }
    }

    /// @dev Credits each UAV's lifetime total. Its users' parts are worked out when they claim.
    function _reward(uint256[] memory accuraciesBp, uint256[] memory samples, uint256 totalWeight)
        private
        returns (uint256[] memory rewardsWei)
    {
        uint256 potWei = _budgetWei / _rounds;
        uint256 size = samples.length;
        uint256 paidWei = 0;
        rewardsWei = new uint256[](size);
        // A round's rewards sum to at most the pot, so no total passes the budget.
        unchecked {
            for (uint256 i; i < size; ++i) {
                uint256 weight = accuraciesBp[i] * samples[i];
                uint256 rewardWei = Payout.rewardDown(potWei, weight, totalWeight);
                _uavs[i].rewardsWei += uint120(rewardWei);
                rewardsWei[i] = rewardWei;
                paidWei += rewardWei;
            }
        }
        _progress.rewardsWei += uint120(paidWei);
    }

    function _openRound() private {
        _progress.turn = 0;
        _progress.turnStartedAt = uint40(block.timestamp);
        _progress.roundStartedAt = uint40(block.timestamp);
    }

    function _close(Phase phase, bytes memory signatures) private {
        _progress.phase = phase;
        emit Closed(phase, block.timestamp, signatures);
    }

    function _requireTurn(uint256 round, uint256 turn) private view {
        uint256 openRound = uint256(_progress.roundsSettled) + 1;
        require(round == openRound && turn == _progress.turn, WrongTurn(openRound, _progress.turn));
    }

    function _requireAfter(uint256 deadline) private view {
        require(block.timestamp > deadline, TooEarly(deadline));
    }

    /* ELECTION */

    /// @dev The committee is `seats` UAVs in a row from `first`, wrapping round the fleet.
    /// It moves on by one with each round, and by one more with each passed turn of that round.
    function _election() private view returns (uint256 first, uint256 seats, uint256 size) {
        size = _fleetSize;
        first = (uint256(_progress.roundsSettled) + _progress.turn) % size;
        seats = Math.min(_committeeSize, size);
    }

    function _requireMajority(bytes32 digest, bytes calldata signatures) private view {
        (uint256 first, uint256 seats, uint256 size) = _election();
        require(signatures.length % SIGNATURE_BYTES == 0, BadSignatureLength(signatures.length));
        // The division is exact.
        // slither-disable-next-line divide-before-multiply
        uint256 count = signatures.length / SIGNATURE_BYTES;
        require(2 * count > seats, NoMajority(count, seats));

        bool[] memory signed = new bool[](seats);
        uint256 seat = 0;
        for (; signatures.length > 0; signatures = signatures[SIGNATURE_BYTES:]) {
            address signer = Messages.signer(digest, signatures[:SIGNATURE_BYTES]);
            // The search goes on from the last signer's seat, so seat order is the cheapest.
            for (uint256 tried = 1; _uavAddresses[addmod(first, seat, size)] != signer; ++tried) {
                require(tried < seats, NotInCommittee(signer));
                seat = addmod(seat, 1, seats);
            }
            require(!signed[seat], DuplicateSigner(signer));
            signed[seat] = true;
        }
    }

    /* CLAIMS */

    /// @inheritdoc IUavTask
    function claim(address account) external {
        uint256 amountWei = claimable(account);
        if (amountWei == 0) return;
        address payee = _payee(account);

        _accounts[account].withdrawnWei += uint120(amountWei);

        emit Claimed(account, payee, amountWei);

        require(LowLevelCall.callNoReturn(payee, amountWei, ""), PaymentRefused(payee));
    }

    /// @inheritdoc IUavTask
    function claimMany(address[] calldata accounts) external {
        for (uint256 i; i < accounts.length; ++i) {
            // Otherwise a gas estimate could settle on an amount that starves the last claims.
            require(gasleft() >= CLAIM_GAS + CALL_GAS, TooLittleGas());
            // A call of its own undoes a failed claim and nothing else. The money stays owed.
            // slither-disable-next-line calls-loop
            try this.claim{gas: CLAIM_GAS}(accounts[i]) {} catch {} // solhint-disable-line no-empty-blocks
        }
    }

    /// @inheritdoc IUavTask
    function claimable(address account) public view returns (uint256) {
        Account memory record = _accounts[account];
        // A mapping cannot be listed, so only the roster says who has an account.
        require(_roster[record.position] == account, NotEnrolled(account));
        return _earned(record) - record.withdrawnWei;
    }

    /// @dev From lifetime totals, so that the time of a claim changes no amount.
    function _earned(Account memory record) private view returns (uint256) {
        if (record.role == Role.Sponsor) {
            return _progress.phase > Phase.Running ? _budgetWei - _progress.rewardsWei : 0;
        }
        Uav storage uav = _uavs[record.uav];
        return record.role == Role.Uav
            ? Payout.uavPartUp(uav.rewardsWei, uav.userSharePpm)
            : Payout.userPartDown(uav.rewardsWei, uav.userSharePpm, record.samples, uav.samples);
    }

    function _payee(address account) private view returns (address) {
        address payee = _payees[account];
        return payee == address(0) ? account : payee;
    }

    /* VIEWS */

    /// @inheritdoc IUavTask
    function agreement() external view returns (Terms memory, address, uint256, uint256) {
        Terms memory terms = Terms({
            taskId: _taskId,
            initialModel: _initialModel,
            validationHash: _validationHash,
            planHash: _planHash,
            rounds: _rounds,
            committeeSize: _committeeSize,
            maxSkips: _maxSkips,
            turnSeconds: _turnSeconds,
            idleSeconds: _idleSeconds
        });
        return (terms, _roster[0], _budgetWei, _createdBlock);
    }

    /// @inheritdoc IUavTask
    function state() external view returns (Progress memory, bytes32, address[] memory, uint256) {
        address[] memory committee = new address[](0);
        if (_progress.phase == Phase.Running) {
            (uint256 first, uint256 seats, uint256 size) = _election();
            committee = new address[](seats);
            for (uint256 seat; seat < seats; ++seat) {
                committee[seat] = _uavAddresses[(first + seat) % size];
            }
        }
        return (_progress, _model, committee, _roster.length);
    }

    /// @inheritdoc IUavTask
    function fleet() external view returns (address[] memory addresses, Uav[] memory uavs) {
        addresses = new address[](_fleetSize);
        uavs = new Uav[](_fleetSize);
        for (uint256 i; i < addresses.length; ++i) {
            addresses[i] = _uavAddresses[i];
            uavs[i] = _uavs[i];
        }
    }

    /// @inheritdoc IUavTask
    function roster(uint256 first, uint256 count) external view returns (AccountView[] memory page) {
        page = new AccountView[](Math.min(count, Math.saturatingSub(_roster.length, first)));
        for (uint256 i; i < page.length; ++i) {
            address account = _roster[first + i];
            Account memory record = _accounts[account];
            page[i] = AccountView(account, _payee(account), record, _earned(record));
        }
    }
    // slither-disable-end timestamp,weak-prng,incorrect-equality,immutable-states
}
