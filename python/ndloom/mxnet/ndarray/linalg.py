"""Linear algebra on batches of matrices: `mx.nd.linalg`."""

from . import _linalg

det = _linalg.linalg_det
extractdiag = _linalg.linalg_extractdiag
extracttrian = _linalg.linalg_extracttrian
gelqf = _linalg.linalg_gelqf
gemm = _linalg.linalg_gemm
gemm2 = _linalg.linalg_gemm2
inverse = _linalg.linalg_inverse
makediag = _linalg.linalg_makediag
maketrian = _linalg.linalg_maketrian
potrf = _linalg.linalg_potrf
potri = _linalg.linalg_potri
slogdet = _linalg.linalg_slogdet
sumlogdiag = _linalg.linalg_sumlogdiag
syevd = _linalg.linalg_syevd
syrk = _linalg.linalg_syrk
trmm = _linalg.linalg_trmm
trsm = _linalg.linalg_trsm
